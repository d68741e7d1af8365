//! Generates man pages and shell completions from the command line's definition.

use std::io::Write as _;
use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory as _;
use clap_complete::Shell;

use crate::arguments::Arguments;
use crate::output::Output;

/// Prints the completion script for `shell` to standard output.
pub fn print_completions(shell: Shell) -> ExitCode {
    // The generators would list hidden commands too, so they get a copy without those.
    let full_command = Arguments::command();
    let mut public_command = clap::Command::new("handrail")
        .version(env!("CARGO_PKG_VERSION"))
        .args(full_command.get_arguments())
        .subcommands(full_command.get_subcommands().filter(|command| !command.is_hide_set()));
    // The generators panic if a write fails, as it does on a closed pipe, so they write to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public_command, "handrail", &mut script);
    match std::io::stdout().write_all(&script) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has gone away, and the exit status is enough to say that the script was cut short.
        Err(_) => ExitCode::FAILURE,
    }
}

/// Writes one man page for each public command into `folder`.
pub fn write_man_pages(folder: &Path, output: Output) -> ExitCode {
    let command = Arguments::command().mut_subcommand("act", reformat_action_list);
    match clap_mangen::generate_to(command, folder) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => output.print_error(&format!("{}: {error}", folder.display())),
    }
}

/// Reformats the list of actions in the help of `act` for a man page, where only a blank line breaks a line.
fn reformat_action_list(act: clap::Command) -> clap::Command {
    let actions = act.get_after_long_help().map(ToString::to_string).unwrap_or_default();
    act.after_long_help(actions.replace("\n- ", "\n\n- ").replace("},{", "}, {"))
}
