fn main() -> std::process::ExitCode {
    secateur::commands::main()
}
