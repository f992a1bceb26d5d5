#![cfg(unix)]

mod doctor;
mod install;
mod machine;
mod paths;
mod tui;
mod uninstall;
