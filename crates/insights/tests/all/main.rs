mod digest;
mod intake;
