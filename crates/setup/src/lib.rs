//! Installs the plugin into OpenCode 1 and 2, removes it, and checks the installation.

mod configured;
mod doctor;
mod entry;
mod error;
mod files;
mod host;
mod host_config;
mod install;
mod layer;
mod paths;
mod program;
mod receipt;
mod rivals;
mod splice;
mod uninstall;

pub use configured::{Configured, Rival};
pub use doctor::{Finding, Level, doctor};
pub use error::Error;
pub use files::replace_file;
pub use host::project_root;
pub use install::{Installed, Registration, RegistrationChange, install};
pub use layer::{Addition, Layer};
pub use paths::{Paths, Scope, leaves_project};
pub use program::Bundle;
pub use uninstall::{Uninstalled, uninstall};
