mod branches;
mod commands;
mod deletion;
mod exports;
mod generated;
mod home;
mod host_database;
mod import;
mod installation;
#[cfg(unix)]
mod layers;
mod projects;
mod references;
mod reports;
mod rescue;
mod screens;
mod stage;
mod stores;
