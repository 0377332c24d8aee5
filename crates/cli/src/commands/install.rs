//! What goes with an installed program: the PKCS #11 module, completions and man pages.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use biprime::Result;
use biprime::files::Output;
use biprime_console::{Answer, Console, usage};
use serde_json::json;

#[derive(clap::Args)]
pub struct Module {
    /// Build it with Cargo and put it beside this program, as `cargo install` does not
    #[arg(long)]
    build: bool,

    /// The clone to build it from [default: the one that this program was built from]
    #[arg(long, value_name = "DIR", requires = "build")]
    source: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// The folder for biprime.1, biprime-keygen.1 and so on
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn module(arguments: &Module) -> Result<Answer> {
    let name = format!("{DLL_PREFIX}biprime_pkcs11{DLL_SUFFIX}");
    let program =
        biprime_console::program().canonicalize().unwrap_or(biprime_console::program().into());
    let beside = program.with_file_name(&name);
    if arguments.build {
        let source = arguments.source.clone();
        let source = source.unwrap_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
        build(&source, &name, &beside).map_err(|cause| {
            usage(format!("cannot build the module from {}: {cause}", source.display()))
        })?;
    }
    // A wheel puts it in the `lib` beside the program's `bin`.
    let installed = program.ancestors().nth(2).map(|prefix| prefix.join("lib").join(&name));
    let path = [beside].into_iter().chain(installed).find(|path| path.is_file());
    let path = path.ok_or_else(|| usage(format!("{name} is not installed; add --build")))?;
    Ok(Answer::default().line(path.display()).fields(json!({ "module": path.to_string_lossy() })))
}

fn build(source: &Path, name: &str, target: &Path) -> io::Result<()> {
    if !source.join("Cargo.lock").is_file() {
        return Err(io::Error::other("it is no clone of biprime; give one with --source"));
    }
    let scratch = tempfile::tempdir()?;
    let folder = std::env::var_os("CARGO_TARGET_DIR").map_or(scratch.path().into(), PathBuf::from);
    let folder = std::path::absolute(folder)?;
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--locked", "--package=biprime-pkcs11", "--target-dir"]);
    if !cargo.arg(&folder).current_dir(source).status()?.success() {
        return Err(io::Error::other("Cargo has failed"));
    }
    // A program that has the old one loaded must not see it change.
    let copy = target.with_added_extension("new");
    std::fs::copy(folder.join("release").join(name), &copy)?;
    std::fs::rename(copy, target)
}

pub fn completions(
    arguments: &Completions,
    mut command: clap::Command,
    console: &Console,
) -> Result<Answer> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "biprime", &mut script);
    print(&script, console)
}

pub fn man(arguments: &Man, command: clap::Command, console: &Console) -> Result<Answer> {
    let Some(folder) = &arguments.out else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page).expect("memory can be written");
        return print(&page, console);
    };
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command, folder))
        .map_err(|cause| usage(format!("{}: cannot write there: {cause}", folder.display())))?;
    Ok(Answer::default().line(format!("Wrote the man pages to {}", folder.display())))
}

fn print(text: &[u8], console: &Console) -> Result<Answer> {
    if !console.json {
        Output::public(Path::new("-"))?.write(text)?;
    }
    Ok(Answer::default().fields(json!({ "text": String::from_utf8_lossy(text) })))
}
