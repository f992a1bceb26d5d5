mod commands;
mod exports;
mod generated;
mod home;
mod host_database;
#[cfg(unix)]
mod projects;
mod reports;
mod rescue;
