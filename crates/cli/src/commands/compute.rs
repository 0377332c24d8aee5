use std::path::{Path, PathBuf};

use biprime::compute::{Decimal, KMeans, Points, Start, Summary, TableOptions};
use biprime::files::Output;
use biprime::{Interrupt, Result};
use biprime_console::{Answer, Console, Status, tell, usage, warn};
use serde_json::{Map, Value, json};

use crate::parties::{Parties, Way, catch_signals};
use crate::secrets::Unlock;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Count, sum, mean, variance, minimum and maximum of each column
    Stats(Tables),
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

    /// What stands between cells [default: told from the file]
    #[arg(long, value_parser = [",", ";", "|", "tab", "space"])]
    delimiter: Option<String>,

    /// What stands before decimals [default: told from the file]
    #[arg(long, value_parser = ["point", "comma"])]
    decimal: Option<String>,

    /// The first row holds names, although they look like numbers
    #[arg(long)]
    header: bool,

    /// No row holds names
    #[arg(long, conflicts_with = "header")]
    no_header: bool,

    #[command(flatten)]
    parties: Parties,

    #[command(flatten)]
    unlock: Unlock,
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
        Command::Stats(tables) => stats(tables)?,
        Command::Kmeans(clusters) => kmeans(clusters, console)?,
    };
    Ok(answer
        .row("security", "passive: safe if all follow the protocol, and no two pool what they see")
        .fields(json!({ "security": "passive", "tolerated_parties": 1 })))
}

impl Tables {
    /// Reads the inputs, and then says what will be revealed.
    fn open<T>(
        &self,
        read: impl Fn(&Path, &TableOptions) -> Result<T>,
        notices: fn(&T) -> &[String],
        revealed: &str,
    ) -> Result<(Way, Vec<T>)> {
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
        let options =
            self.columns.iter().fold(self.spelling(), |options, names| options.columns(names));
        let options =
            if self.header || self.no_header { options.header(self.header) } else { options };
        let tables =
            self.inputs.iter().map(|path| read(path, &options)).collect::<Result<Vec<T>>>()?;
        tables.iter().flat_map(notices).for_each(|notice| tell("notice", notice));
        tell("notice", format!("all three parties will learn {revealed}"));
        catch_signals(interrupt).map(|()| (way, tables))
    }

    fn spelling(&self) -> TableOptions {
        let byte = |name: &String| match &**name {
            "tab" => b'\t',
            "space" => b' ',
            other => other.as_bytes()[0],
        };
        let options =
            self.delimiter.iter().map(byte).fold(TableOptions::default(), TableOptions::delimiter);
        self.decimal.iter().fold(options, |options, mark| options.decimal_comma(mark == "comma"))
    }
}

fn stats(tables: &Tables) -> Result<Answer> {
    let revealed = "the columns' names, who has any rows, and the joint figures. If only two have rows, each can \
                    work out the other's count, sums and variances";
    let (way, summaries) =
        tables.open(|path, options| Summary::read(path, options), Summary::notices, revealed)?;
    let status = Status::start();
    let found = match way {
        Way::Local(local) => local.statistics(&summaries)?,
        Way::Group(member) => {
            member.statistics(summaries.first(), |progress| status.show(progress))?
        }
    };
    drop(status);
    match found.contributors {
        1 => warn("only one party has rows, so these figures are its own"),
        2 => warn("with two contributors, each can work out the other's totals"),
        _ => {}
    }

    let mut answer = Answer::default()
        .line(format!("{} rows from {} of the parties", found.rows, found.contributors));
    let mut columns = Map::new();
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
        answer = figures.iter().fold(answer.line(&column.name), |answer, &(name, figure)| {
            answer.row(name, shown(figure))
        });
        let mut fields: Map<_, _> = figures
            .iter()
            .map(|&(name, figure)| (name.to_owned(), figure.map_or(Value::Null, number)))
            .collect();
        let exact = json!({ "sum": column.sum.to_string(), "min": column.min.to_string(), "max": column.max.to_string() });
        fields.insert("exact".into(), exact);
        columns.insert(column.name.clone(), fields.into());
    }
    Ok(answer.line("The run").cost(found.cost).fields(
        json!({ "rows": found.rows, "contributors": found.contributors, "columns": columns }),
    ))
}

fn number(figure: &Decimal) -> Value {
    figure.to_string().parse::<i64>().map_or_else(|_| figure.to_f64().into(), Value::from)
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
            let centres = Points::read(init, &tables.spelling()).map_err(|error| {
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
    let (way, points) =
        tables.open(|path, options| Points::read(path, options), Points::notices, &revealed)?;
    let status = Status::start();
    let found = match way {
        Way::Local(local) => local.kmeans(&points, &options)?,
        Way::Group(member) => {
            member.kmeans(points.first(), &options, |progress| status.show(progress))?
        }
    };
    drop(status);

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
