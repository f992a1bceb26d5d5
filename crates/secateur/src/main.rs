fn main() -> std::process::ExitCode {
    secateur::shell::main()
}
