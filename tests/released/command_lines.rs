//! Every command line that a release took is still taken.
//!
//! Each command, flag, positional and possible value is promised as a shortest line that uses it.
//! So a flag that goes away, changes its number of values or becomes required breaks a line, and one
//! that lives on as an alias does not. The lines are parsed, and never run.

use biprime_cli::Cli;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Command, CommandFactory};

use super::snapshot::{Lines, expect_kept};

/// Stand-ins for a value that is not one of a list. Each argument gets the first that it takes.
const SAMPLES: [&str; 4] = ["2", "00", "1/2", "2048"];

#[test]
fn every_command_line_is_still_taken() {
    let parser = Parser::new();
    assert!(!parser.takes("biprime info 2 --no-such-flag") && !parser.takes("biprime info"));
    expect_kept("command-lines.txt", |line| parser.takes(line), || parser.all_lines());
}

struct Parser(Command);

impl Parser {
    fn new() -> Self {
        let mut program = Cli::command();
        // This adds `--help`, and hands global flags down.
        program.build();
        Self(program)
    }

    fn refusal(&self, line: &str) -> Option<ErrorKind> {
        let error = self.0.clone().try_get_matches_from(line.split_whitespace()).err();
        error.filter(clap::Error::use_stderr).map(|error| error.kind())
    }

    fn takes(&self, line: &str) -> bool {
        self.refusal(line).is_none()
    }

    fn all_lines(&self) -> Lines {
        let tidy = |line: String| line.split_whitespace().collect::<Vec<_>>().join(" ");
        self.lines("biprime", &self.0).into_iter().map(tidy).collect()
    }

    /// The lines of `command`, which the words of `path` call. The first is a shortest one.
    fn lines(&self, path: &str, command: &Command) -> Vec<String> {
        if command.get_name() == "help" {
            return vec![path.into()];
        }
        if command.has_subcommands() {
            return self.lines_of_parent(path, command);
        }
        let mut lines = vec![self.shortest(path, command, None, "")];
        for argument in command.get_arguments() {
            for usage in self.usages(path, command, argument) {
                lines.push(self.shortest(path, command, Some(argument), &usage));
            }
        }
        lines
    }

    /// A parent's own flags may also come before its subcommand.
    fn lines_of_parent(&self, path: &str, command: &Command) -> Vec<String> {
        let mut lines = Vec::new();
        for child in command.get_subcommands() {
            for name in [child.get_name()].into_iter().chain(child.get_all_aliases()) {
                lines.extend(self.lines(&format!("{path} {name}"), child));
            }
        }
        let rest = lines[0][path.len()..].to_owned();
        for argument in command.get_arguments() {
            let usages = self.usages(path, command, argument);
            lines.extend(usages.iter().map(|usage| format!("{path} {usage} {rest}")));
        }
        lines
    }

    /// Every way to give `argument`: by each name, with each listed value, and several times.
    fn usages(&self, path: &str, command: &Command, argument: &Arg) -> Vec<String> {
        let names = names(argument);
        let Some(sample) = self.sample(path, command, argument) else { return names };
        // After `=` a value cannot pass for a positional.
        let join = if argument.is_positional() { "" } else { "=" };
        let first = &names[0];
        let mut usages: Vec<_> = names.iter().map(|name| format!("{name}{join}{sample}")).collect();
        for value in argument.get_possible_values() {
            usages
                .extend(value.get_name_and_aliases().map(|value| format!("{first}{join}{value}")));
        }
        if matches!(argument.get_action(), ArgAction::Append) {
            usages.push(format!("{first} {sample} {first} {sample}"));
        }
        if argument.get_num_args().unwrap().max_values() > 1 {
            usages.push(format!("{first} {sample} {sample}"));
        }
        if argument.is_allow_negative_numbers_set() {
            usages.push(format!("{first} -{sample}"));
        }
        usages
    }

    /// A value that `argument` takes, if it takes any.
    fn sample(&self, path: &str, command: &Command, argument: &Arg) -> Option<String> {
        if !argument.get_action().takes_values() {
            return None;
        }
        let listed = argument.get_possible_values();
        let defaults = argument.get_default_values().iter().map(|value| value.to_str().unwrap());
        let mut values = listed.iter().map(|value| value.get_name()).chain(defaults).chain(SAMPLES);
        let earlier = command.get_positionals().take_while(|other| *other != argument);
        let earlier = earlier.filter(|_| argument.is_positional());
        let earlier: Vec<_> =
            earlier.filter_map(|other| self.sample(path, command, other)).collect();
        let start = format!("{path} {} {}", earlier.join(" "), names(argument)[0]);
        let fits = |value: &&str| {
            let refusal = self.refusal(&format!("{start} {value}"));
            !matches!(refusal, Some(ErrorKind::InvalidValue | ErrorKind::ValueValidation))
        };
        Some(values.find(fits).unwrap_or_else(|| panic!("no sample fits `{start}`")).into())
    }

    /// A line that gives `subject` as `usage`, and from which no other argument can be left out.
    fn shortest(
        &self,
        path: &str,
        command: &Command,
        subject: Option<&Arg>,
        usage: &str,
    ) -> String {
        // A positional may be needed only with some flags.
        let line = |all| self.line(path, command, subject, usage, all);
        line(false)
            .or_else(|| line(true))
            .unwrap_or_else(|| panic!("nothing completes `{path} {usage}`"))
    }

    fn line(
        &self,
        path: &str,
        command: &Command,
        subject: Option<&Arg>,
        usage: &str,
        has_all_positionals: bool,
    ) -> Option<String> {
        let plain = |argument: &Arg| {
            let value = self.sample(path, command, argument).unwrap_or_default();
            format!("{} {value}", names(argument)[0])
        };
        let mut start = vec![path.to_owned()];
        let mut end = Vec::new();
        for positional in command.get_positionals() {
            let words = if positional.is_last_set() { &mut end } else { &mut start };
            words.extend(positional.is_last_set().then(|| "--".into()));
            let is_needed = has_all_positionals
                || positional.is_required_set()
                || subject.is_some_and(|subject| subject.get_index() > positional.get_index());
            if subject == Some(positional) {
                words.push(usage.into());
            } else if is_needed {
                words.push(plain(positional));
            }
        }
        if subject.is_some_and(|subject| !subject.is_positional()) {
            start.push(usage.into());
        }
        let [start, end] = [start, end].map(|words| words.join(" "));
        let bare = format!("{start} {end}");
        if self.takes(&bare) {
            return Some(bare);
        }
        let is_other = |other: &&Arg| {
            let ends_parsing = matches!(other.get_action(), ArgAction::Help | ArgAction::Version);
            Some(*other) != subject && !other.is_positional() && !ends_parsing
        };
        let mut others: Vec<&Arg> = command.get_arguments().filter(is_other).collect();
        // Switches come last, so that a group's flags are promised with `--group`, not `--local`.
        others.sort_by_key(|other| !other.get_action().takes_values());
        let mut others: Vec<String> = others.into_iter().map(plain).collect();
        for _ in 0..others.len() {
            if let Some(line) = self.complete(&start, &others, &end) {
                return Some(line);
            }
            // An early flag may have shut out one that is needed.
            others.rotate_left(1);
        }
        None
    }

    /// Adds `flags` that do not conflict until the line is taken, and then drops the needless.
    fn complete(&self, start: &str, flags: &[String], end: &str) -> Option<String> {
        let line = |chosen: &[&str]| format!("{start} {} {end}", chosen.join(" "));
        let mut chosen = Vec::new();
        let is_complete = flags.iter().any(|flag| {
            chosen.push(flag.as_str());
            let refusal = self.refusal(&line(&chosen));
            if refusal == Some(ErrorKind::ArgumentConflict) {
                chosen.pop();
            }
            refusal.is_none()
        });
        if !is_complete {
            return None;
        }
        for index in (0..chosen.len()).rev() {
            let flag = chosen.remove(index);
            if !self.takes(&line(&chosen)) {
                chosen.insert(index, flag);
            }
        }
        Some(line(&chosen))
    }
}

/// All spellings of a flag, hidden ones too. A positional has one, which is empty.
fn names(argument: &Arg) -> Vec<String> {
    if argument.is_positional() {
        return vec![String::new()];
    }
    let long =
        argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
    let short_aliases = argument.get_all_short_aliases().unwrap_or_default();
    let short = argument.get_short().into_iter().chain(short_aliases);
    long.map(|name| format!("--{name}")).chain(short.map(|name| format!("-{name}"))).collect()
}
