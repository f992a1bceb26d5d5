#![cfg(unix)]

mod doctor;
mod install;
mod layer;
mod machine;
mod paths;
mod tui;
mod uninstall;
