use std::process::ExitCode;

fn main() -> ExitCode {
    secateur::commands::main()
}
