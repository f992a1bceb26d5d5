mod branches;
mod commands;
mod deletion;
mod exports;
mod generated;
mod home;
mod host_database;
mod import;
mod installation;
mod layers;
#[cfg(unix)]
mod projects;
mod references;
mod reports;
mod rescue;
mod screens;
mod stage;
mod stores;
