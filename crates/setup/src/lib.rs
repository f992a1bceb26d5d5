//! Installs the plugin into OpenCode 1 and 2, removes it, and checks the installation.

mod configured;
mod doctor;
mod entry;
mod error;
mod files;
mod hooks;
mod host;
mod host_config;
mod install;
mod layer;
mod paths;
mod program;
mod project;
mod receipt;
mod rivals;
mod scope;
mod splice;
mod uninstall;
mod unique;

pub use configured::{Configured, Rival};
pub use doctor::{Finding, Level, doctor};
pub use error::Error;
pub use files::replace_file;
pub use install::{Installed, Registration, RegistrationChange, install};
pub use layer::{Addition, Layer};
pub use paths::Paths;
pub use program::Bundle;
pub use project::{leaves_project, project_root};
pub use scope::Scope;
pub use uninstall::{Uninstalled, uninstall};
