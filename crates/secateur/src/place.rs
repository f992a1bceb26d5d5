//! Where and when a command runs.

use std::path::PathBuf;

use secateur_core::transcript::Millis;
use secateur_opencode::database::Database;
use secateur_setup::Paths;
use secateur_store::Store;

/// The user's environment and working directory.
pub struct Place {
    pub paths: Paths,
    pub directory: PathBuf,
}

impl Place {
    /// There is none before the first session or import.
    pub fn store(&self) -> secateur_store::Result<Option<Store>> {
        Store::open_existing(&self.paths.data_dir())
    }
}

pub fn host_database(paths: &Paths) -> PathBuf {
    Database::path(&paths.host_data_dir())
}

/// For callers that are not told the host's clock.
pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}
