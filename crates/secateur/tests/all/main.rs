mod commands;
mod generated;
mod home;
