fn main() -> std::process::ExitCode {
    fencescope::run()
}
