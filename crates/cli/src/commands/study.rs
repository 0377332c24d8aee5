use std::path::{Path, PathBuf};
use std::time::Duration;

use biprime::compute::{Design, Findings, Received, Study, Table};
use biprime::files::Output;
use biprime::{Card, Group, Identity, Interrupt, Local, Member, Result};
use biprime_console::{Answer, Console, Status, tell, usage, warn};
use serde_json::json;

use crate::parties::catch_signals;
use crate::secrets::Unlock;
use crate::table_flags::TableFlags;

const QUERIES: &str = "Queries:
  count,mean,median salary by gender,grade where age >= 30 and site != Oslo
  sum,sd,variance,min,max,p25,p99.9 salary
  histogram salary edges 0,30000,60000,2000000      or: histogram age bins 8
  correlation age,salary
  t-test salary between gender = F,M
  regression salary on age,gender";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fix the servers, owners, columns and queries in one public file
    #[command(after_help = QUERIES)]
    New(New),
    /// Check an owner's table, and share it for the servers, offline
    Submit(Submit),
    /// Answer the queries, as one of the three servers
    Run(Run),
}

#[derive(clap::Args)]
pub struct New {
    /// The group of the three servers
    #[arg(long, value_name = "FILE")]
    group: PathBuf,

    /// The cards of those who bring rows
    #[arg(long = "owner", value_name = "CARD", num_args = 1.., required = true)]
    owners: Vec<PathBuf>,

    /// As salary:decimal:0..2000000, age:integer:16..99, gender:F,M,X or person:id; may be repeated
    #[arg(long = "column", value_name = "COLUMN", required = true)]
    columns: Vec<String>,

    /// The cards of those who bring rows of a second table, which is joined by the id
    #[arg(long = "join-owner", value_name = "CARD", num_args = 1.., requires = "join_columns")]
    join_owners: Vec<PathBuf>,

    /// A column of that table beside the id; may be repeated
    #[arg(long = "join-column", value_name = "COLUMN", requires = "join_owners")]
    join_columns: Vec<String>,

    /// See below; may be repeated
    #[arg(long = "query", value_name = "QUERY", required = true)]
    queries: Vec<String>,

    /// Withhold each figure that could show a group of fewer rows
    #[arg(long, value_name = "N", default_value_t = 5)]
    least_rows: usize,

    /// Withhold each figure that could show a group of fewer owners
    #[arg(long, value_name = "N", default_value_t = 1)]
    least_owners: usize,

    /// Hide each owner's number of rows, by rounding it up to a multiple of this
    #[arg(long, value_name = "N", default_value_t = 100)]
    pad_rows: usize,

    /// The most rows of one owner [default: an equal part of what a study can hold]
    #[arg(long, value_name = "N")]
    most_rows: Option<usize>,

    /// Where to write the study
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(clap::Args)]
pub struct Submit {
    /// The study's file
    study: PathBuf,

    /// The owner's table: text, xlsx or ods
    table: PathBuf,

    /// The owner's secret identity
    #[arg(long, value_name = "FILE")]
    identity: PathBuf,

    /// Where to write the submission
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    flags: TableFlags,

    #[command(flatten)]
    unlock: Unlock,
}

#[derive(clap::Args)]
pub struct Run {
    /// The study's file
    study: PathBuf,

    /// All submissions that this server has
    #[arg(value_name = "SUBMISSION", required = true)]
    submissions: Vec<PathBuf>,

    /// This server's secret identity. All three make a trial, in which this machine sees all data
    #[arg(long = "identity", value_name = "FILE", required = true)]
    identities: Vec<PathBuf>,

    /// The folder for the results
    #[arg(long, value_name = "DIR", required_unless_present = "check")]
    out: Option<PathBuf>,

    /// Only say which owners would count. This opens no figure, and does not use up the one run
    #[arg(long)]
    check: bool,

    /// Where this server notes the studies that it has run [default: NAME.studies, beside the identity]
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,

    /// The servers' group with other addresses than the study has
    #[arg(long, value_name = "FILE")]
    group: Option<PathBuf>,

    /// Give a server up that is late or silent for this many seconds [default: 300]
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(u64).range(1..=604_800))]
    timeout: Option<u64>,

    /// Listen here, and not at this server's address in the group, as is needed behind NAT
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,

    /// Dial only the coordinator with this card, and listen nowhere
    #[arg(long, value_name = "CARD", conflicts_with = "listen")]
    coordinator: Option<PathBuf>,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(command: &Command, console: &Console) -> Result<Answer> {
    match command {
        Command::New(arguments) => {
            console.reserve(&arguments.out).and_then(|()| arguments.new_study())
        }
        Command::Submit(arguments) => {
            console.reserve(&arguments.out).and_then(|()| arguments.submit())
        }
        Command::Run(arguments) => arguments.run(),
    }
}

pub fn describe(answer: Answer, study: &Study) -> Answer {
    let notice = study.notice();
    notice
        .iter()
        .fold(answer, Answer::line)
        .fields(json!({ "fingerprint": study.fingerprint(), "notice": notice }))
}

/// Loads a study, and shows what it is.
fn announced(file: &Path) -> Result<Study> {
    let study = Study::load(file)?;
    study.notice().iter().for_each(|line| tell("notice", line));
    Ok(study)
}

impl New {
    fn new_study(&self) -> Result<Answer> {
        let cards = |files: &[PathBuf]| files.iter().map(Card::load).collect::<Result<Vec<_>>>();
        let mut design = Design::new(&Group::load(&self.group)?)
            .table(&cards(&self.owners)?, &self.columns)
            .least_rows(self.least_rows)
            .least_owners(self.least_owners)
            .pad_rows(self.pad_rows);
        design = self.most_rows.into_iter().fold(design, Design::most_rows);
        if !self.join_owners.is_empty() {
            design = design.table(&cards(&self.join_owners)?, &self.join_columns);
        }
        let study =
            self.queries.iter().fold(design, |design, query| design.query(query)).finish()?;
        study.save(&self.out)?;
        Ok(describe(Answer::default(), &study).files(std::slice::from_ref(&self.out)))
    }
}

impl Submit {
    fn submit(&self) -> Result<Answer> {
        let study = announced(&self.study)?;
        Output::public(&self.out)?.expect_writable()?;
        let owner = Identity::load(&self.identity, &self.unlock.keyring()?)?;
        let submission = study.submit(Table::File(&self.table), &self.flags.options()?, &owner)?;
        submission.notices().iter().for_each(warn);
        submission.save(&self.out)?;
        let (owner, rows, fingerprint) =
            (submission.owner(), submission.rows(), study.fingerprint());
        Ok(Answer::default()
            .line(format!("{rows} rows of {owner} are checked and shared."))
            .row("study", &fingerprint)
            .files(std::slice::from_ref(&self.out))
            .line("Compare that fingerprint with the servers, and then send the file to all three.")
            .fields(json!({ "owner": owner, "rows": rows, "fingerprint": fingerprint })))
    }
}

impl Run {
    fn run(&self) -> Result<Answer> {
        if !matches!((self.identities.len(), &self.runs), (1, _) | (3, None)) {
            return Err(usage("give one --identity, or all three without --runs"));
        }
        let study = announced(&self.study)?;
        let out = self.out.as_deref().filter(|_| !self.check);
        out.map(Findings::prepare).transpose()?;
        let mut servers = self.identities.iter().map(|file| self.receive(&study, file));
        let (identity, first) = servers.next().ok_or_else(|| usage("give --identity"))??;
        let mut received = vec![first];
        for server in servers {
            received.push(server?.1);
        }
        received[0].ignored().iter().for_each(|file| warn(&file.reason));

        let interrupt = Interrupt::default();
        catch_signals(interrupt.clone())?;
        let found = if let [own] = &received[..] {
            let status = Status::start();
            self.member(&study, identity)?
                .interrupt(&interrupt)
                .study(own, |step| status.show(step))?
        } else {
            warn("every server runs on this machine, which sees all the data");
            Local::new(3).interrupt(&interrupt).study(&received)?
        };
        if found.has_shared_ids {
            warn("two owners of one table have an id in common; such rows are joined with nothing");
        }
        let files = out.map(|folder| found.save(folder)).transpose()?.unwrap_or_default();
        let ignored = received[0]
            .ignored()
            .iter()
            .map(|one| json!({ "file": one.file.to_string_lossy(), "reason": one.reason }));
        let answer = if self.check { shown(&found) } else { shown(&found).files(&files) };
        Ok(answer.fields(json!({ "ignored": Vec::from_iter(ignored) })))
    }

    fn receive(&self, study: &Study, file: &Path) -> Result<(Identity, Received)> {
        let identity = Identity::load(file, &self.unlock.keyring()?)?;
        let beside = file.is_file().then(|| file.with_extension("studies"));
        let runs = self
            .runs
            .clone()
            .or(beside)
            .ok_or_else(|| usage("the identity is no file, so give --runs"))?;
        let received = study.receive(&identity, &self.submissions, runs)?;
        Ok((identity, received.only_check(self.check)))
    }

    fn member(&self, study: &Study, identity: Identity) -> Result<Member> {
        let group = self.group.as_ref().map_or_else(|| Ok(study.servers().clone()), Group::load)?;
        let timeout = self.timeout.map_or(Member::DEFAULT_TIMEOUT, Duration::from_secs);
        let member = Member::new(group, identity)?.timeout(timeout);
        let coordinator = self.coordinator.as_ref().map(Card::load).transpose()?;
        let member = coordinator.into_iter().try_fold(member, Member::coordinator)?;
        self.listen.iter().try_fold(member, |member, address| member.listen(address))
    }
}

fn shown(found: &Findings) -> Answer {
    let mut answer = Answer::default()
        .line(format!("The study {}", found.study))
        .row("owners", found.owners.join(", "));
    for one in &found.left_out {
        answer = answer.row("left out", format!("{}: {}", one.owner, one.reason));
    }
    for result in &found.results {
        let lines = result.lines().into_iter().map(|line| format!("  {line}"));
        answer = lines.fold(answer.line("").line(&result.query), Answer::line);
    }
    if found.results.iter().any(|result| result.has_withheld()) {
        answer = answer.line("").line(super::compute::WITHHELD);
    }
    let heading =
        if found.results.is_empty() { "The check, which has opened no figure" } else { "The run" };
    answer.line("").line(heading).cost(found.cost).fields(found.to_json())
}
