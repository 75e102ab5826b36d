fn main() -> std::process::ExitCode {
    cytoforge::command_line()
}
