use std::path::PathBuf;

use biprime::compute::{
    Breakdown, Decimal, KMeans, Points, Rows, Start, Summary, Table, TableOptions,
};
use biprime::files::Output;
use biprime::{Interrupt, Progress, Result};
use biprime_console::{Answer, Console, Status, tell, usage, warn, warn_of};
use serde_json::json;

use crate::parties::{Parties, Way, catch_signals};
use crate::secrets::Unlock;
use crate::table_flags::TableFlags;

pub const WITHHELD: &str = "A figure is withheld if it, or its difference from others, could show a group that is too small.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Figures of each column, for all rows or by groups
    Stats(Stats),
    /// Cluster all parties' rows
    Kmeans(Clusters),
}

#[derive(clap::Args)]
pub struct Tables {
    /// A table: up to three in a local run, and at most this party's own in a group
    #[arg(long = "input", value_name = "FILE")]
    inputs: Vec<PathBuf>,

    /// The columns to use; without a header they are 1, 2, 3... [default: all that hold numbers]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Option<Vec<String>>,

    #[command(flatten)]
    flags: TableFlags,

    #[command(flatten)]
    parties: Parties,

    #[command(flatten)]
    unlock: Unlock,
}

#[derive(clap::Args)]
pub struct Stats {
    /// Give the figures for each combination of these columns' values
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    by: Vec<String>,

    /// Open only these of count, sum, mean, sd, variance, min, median, max and percentiles such as p25
    #[arg(long, value_name = "FIGURES", value_delimiter = ',')]
    stats: Option<Vec<String>>,

    /// Withhold each figure that could show a group of fewer rows
    #[arg(long, value_name = "N")]
    least_rows: Option<usize>,

    #[command(flatten)]
    tables: Tables,
}

#[derive(clap::Args)]
pub struct Clusters {
    /// How many clusters
    #[arg(long)]
    k: usize,

    /// The first centres: kmeans++, round-robin, or a table of them
    #[arg(long, default_value = "kmeans++", value_name = "HOW")]
    init: PathBuf,

    /// Open only the last centres and sizes, and not which row is in which cluster
    #[arg(long)]
    hide_assignments: bool,

    /// The most passes [default: 100]. With --hide-assignments exactly so many [default: 20]
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,

    /// Write the cluster of each row of an input here, as CSV; one for each --input
    #[arg(long, value_name = "FILE")]
    labels: Vec<PathBuf>,

    /// Draw the centres and our own rows, over the first two columns
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    #[command(flatten)]
    tables: Tables,
}

pub fn run(command: &Command, console: &Console) -> Result<Answer> {
    let answer = match command {
        Command::Stats(Stats { by, stats: figures, least_rows, tables }) => {
            match Breakdown::given(by, figures.as_deref(), *least_rows)? {
                Some(asked) => breakdown(tables, &asked)?,
                None => stats(tables)?,
            }
        }
        Command::Kmeans(clusters) => kmeans(clusters, console)?,
    };
    Ok(answer
        .row("security", "passive: safe if all follow the protocol, and no two pool what they see")
        .fields(json!({ "security": "passive", "tolerated_parties": 1 })))
}

/// How one kind of table is read.
struct Reader<'a, T> {
    read: &'a dyn Fn(Table, &TableOptions) -> Result<T>,
    notices: fn(&T) -> &[String],
    unreadable: fn() -> T,
}

impl Tables {
    /// Reads the inputs, says what will be revealed, and does the `work`.
    fn analyse<T, R>(
        &self,
        reader: Reader<T>,
        revealed: &str,
        work: impl Fn(&Way, &[T], &dyn Fn(Progress)) -> Result<R>,
    ) -> Result<R> {
        let interrupt = Interrupt::default();
        let (way, _) = self.parties.open(&self.unlock, &interrupt)?;
        match (&way, self.inputs.len()) {
            (Way::Local(_), 1..=3) => {
                warn("every party runs on this machine, which sees all the data")
            }
            (Way::Local(_), _) => {
                return Err(usage("a local run takes one to three tables, each with --input"));
            }
            (Way::Group(_), 2..) => {
                return Err(usage("a party of a group gives at most one --input"));
            }
            (Way::Group(_), _) => {}
        }
        let options = self
            .columns
            .iter()
            .fold(self.flags.options()?, |options, names| options.columns(names));
        let tables = self.inputs.iter().map(|path| (reader.read)(Table::File(path), &options));
        let tables = tables.collect::<Result<Vec<T>>>();
        catch_signals(interrupt)?;
        let run = |tables: &[T]| {
            let status = Status::start();
            work(&way, tables, &|progress| status.show(progress))
        };
        let tables = tables.inspect_err(|error| {
            if let Way::Group(_) = way {
                warn_of(error);
                tell("notice", "the others are told that this party cannot go on, and not why; Ctrl-C skips that");
                _ = run(&[(reader.unreadable)()]);
            }
        })?;
        tables.iter().flat_map(reader.notices).for_each(|notice| tell("notice", notice));
        tell("notice", format!("all three parties will learn {revealed}"));
        run(&tables)
    }
}

fn stats(tables: &Tables) -> Result<Answer> {
    let revealed = "the columns' names, who has any rows, and the joint figures, with the least and the greatest \
                    value. If only two have rows, each can work out the other's count, sums and variances";
    let reader =
        Reader { read: &Summary::of, notices: Summary::notices, unreadable: Summary::unreadable };
    let found = tables.analyse(reader, revealed, |way, own, progress| match way {
        Way::Local(local) => local.statistics(own),
        Way::Group(member) => member.statistics(own.first(), progress),
    })?;
    warn_of_few(found.contributors);

    let mut answer = Answer::default()
        .line(format!("{} rows from {} of the parties", found.rows, found.contributors));
    for column in &found.columns {
        let figures = [
            ("sum", Some(&column.sum)),
            ("mean", Some(&column.mean)),
            ("variance", column.variance.as_ref()),
            ("min", Some(&column.min)),
            ("max", Some(&column.max)),
        ];
        let shown = |figure: Option<&Decimal>| {
            figure.map_or("none, for one row".into(), Decimal::to_string)
        };
        answer = answer.line(&column.name).row("count", column.count);
        answer =
            figures.iter().fold(answer, |answer, &(name, figure)| answer.row(name, shown(figure)));
    }
    Ok(answer.line("The run").cost(found.cost).fields(found.to_json()))
}

fn breakdown(tables: &Tables, asked: &Breakdown) -> Result<Answer> {
    let revealed = "the columns' names and decimal places, each party's categories and its number of rows to \
                    the next 100, and of each group that is large enough the count and the chosen figures";
    let read = |table: Table, options: &TableOptions| asked.read(table, options);
    let reader = Reader { read: &read, notices: Rows::notices, unreadable: Rows::unreadable };
    let found = tables.analyse(reader, revealed, |way, own, progress| match way {
        Way::Local(local) => local.breakdown(own, asked),
        Way::Group(member) => member.breakdown(own.first(), asked, progress),
    })?;
    warn_of_few(found.contributors);
    found.notices().iter().for_each(warn);

    let mut answer = Answer::default();
    for (name, result) in &found.columns {
        answer = result
            .lines()
            .iter()
            .fold(answer.line(name), |answer, line| answer.line(format!("  {line}")));
    }
    if found.columns.iter().any(|(_, result)| result.has_withheld()) {
        answer = answer.line(WITHHELD);
    }
    Ok(answer.line("The run").cost(found.cost).fields(found.to_json()))
}

fn warn_of_few(contributors: usize) {
    match contributors {
        1 => warn("only one party has rows, so these figures are its own"),
        2 => warn("with two contributors, each can work out the other's totals"),
        _ => {}
    }
}

fn kmeans(arguments: &Clusters, console: &Console) -> Result<Answer> {
    let Clusters { k, init, hide_assignments, iterations, labels, plot, tables } = arguments;
    if !labels.is_empty() && labels.len() != tables.inputs.len() {
        return Err(usage("give one --labels for each --input, in the same order"));
    }
    let results: Vec<&PathBuf> = labels.iter().chain(plot).collect();
    let mut outputs = Vec::new();
    for (index, path) in results.iter().enumerate() {
        console.reserve(path)?;
        if results[..index].contains(path) {
            return Err(usage(format!("{} is named for two results", path.display())));
        }
        outputs.push(Output::public(path)?.secret_if(true));
    }
    let start = match init.to_str() {
        Some("kmeans++") => Start::Spread,
        Some("round-robin") => Start::RoundRobin,
        _ => {
            let centres = Points::read(init, &tables.flags.spelling()?).map_err(|error| {
                error.about("--init takes kmeans++, round-robin or a file of centres")
            })?;
            centres.notices().iter().for_each(|notice| tell("notice", notice));
            Start::Centres(centres)
        }
    };
    let options = iterations
        .iter()
        .copied()
        .fold(KMeans::new(*k).start(start).hide_assignments(*hide_assignments), KMeans::iterations);
    options.check()?;
    let passes = match hide_assignments {
        true => "and of the clustering only the last centres and sizes",
        false => {
            "the last centres, and the cluster of every row in every pass (--hide-assignments hides that)"
        }
    };
    let revealed = format!(
        "the columns' names, each party's number of rows, the power of ten that scales the values, {passes}"
    );
    let reader =
        Reader { read: &Points::of, notices: Points::notices, unreadable: Points::unreadable };
    let found = tables.analyse(reader, &revealed, |way, own, progress| match way {
        Way::Local(local) => local.kmeans(own, &options),
        Way::Group(member) => member.kmeans(own.first(), &options, progress),
    })?;

    let contents = (0..labels.len())
        .map(|table| found.labels_csv(table))
        .chain(plot.iter().map(|_| found.to_svg()));
    outputs
        .into_iter()
        .zip(contents)
        .try_for_each(|(output, text)| output.write(text.as_bytes()))?;
    if found.is_stable == Some(false) {
        warn(format!(
            "rows still moved in pass {}; allow more with --iterations",
            found.iterations
        ));
    }
    if found.sizes.iter().any(|size| *size <= 2) {
        warn("a cluster has at most two rows, so its centre may give a row away");
    }
    let mut answer = Answer::default().line(format!(
        "{k} clusters after {} passes, with values rounded to {:e}",
        found.iterations, found.resolution
    ));
    answer = answer.row("columns", found.columns.join(", "));
    for ((centre, size), number) in found.centroids.iter().zip(&found.sizes).zip(1..) {
        let centre: Vec<String> = centre.iter().map(|x| format!("{x:?}")).collect();
        answer = answer
            .row(&format!("cluster {number}"), format!("{size} rows around {}", centre.join(", ")));
    }
    Ok(answer.cost(found.cost).fields(json!({
        "columns": found.columns, "centroids": found.centroids, "sizes": found.sizes, "iterations": found.iterations,
        "converged": found.is_stable, "resolution": found.resolution,
        "seconds_per_iteration": found.clustering_time.as_secs_f64() / found.iterations as f64,
    })))
}
