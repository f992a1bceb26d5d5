mod commands;
mod generated;
mod home;
mod host_database;
mod reports;
mod rescue;
