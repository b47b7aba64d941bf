//! The command line: arguments in, report out.

mod compare;
mod files;
mod follow;
mod live;
mod page;
mod requests;

use std::{
    fs::File,
    io::{self, IsTerminal, Read, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{
    ArgGroup, CommandFactory, Parser, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use clap_complete::Shell;
use strum::VariantNames;

use self::{
    files::name,
    live::{Interrupt, Pipe},
    page::Viewer,
};
use crate::{
    Log, Reader, Refusal,
    analysis::findings::Finding,
    limits,
    model::{Level, Platform},
    phrase,
    project::{self, Project},
    reader::KeptText,
    report,
    share::{
        Choices, Extract, Outgoing, Part, Records,
        link::{self, WhoseProject},
        redact::Redactor,
        stored,
    },
    text, time,
};

/// A failed gate offers the lines that accept so many of its findings.
const MOST_OFFERS: usize = 5;

const EXAMPLES: &str = "\
Examples:
  kubectl -n kube-system logs kube-apiserver-cp-1 | klogline
  klogline previous.log current.log.gz       merge files by time
  sudo klogline /var/log/pods                follow the cause into etcd
  klogline --fail-on problem apiserver.log   fail a CI job
  klogline --markdown --redact bundle.zip    a summary for a public bug report
  klogline --group-by user audit.log         see who sends the most
  klogline --compare fast.log slow.log       see where a run lost time
  klogline --baseline reports/ new.log       hold a run against earlier ones
  klogline --html klogline.html logs/        a page that opens on this diagnosis
  journalctl -fu k3s | klogline --follow     watch a restart

Exit codes: 0 the log was read; 1 --fail-on was met; 2 the input was refused, a file could not be opened, or
--fail-on was not met but a file went unread.";

/// Reads a kube-apiserver log and says what happened.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, group = ArgGroup::new("format").args(["json", "markdown", "link", "html"]), group = ArgGroup::new("packed").args(["link", "html"]), group = ArgGroup::new("others").args(["compare", "baseline"]))]
struct Arguments {
    /// Logs in any form, or folders of them, merged by time. `-` or none reads standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print the full report as JSON
    #[arg(long)]
    json: bool,
    /// Print a summary to paste into a bug report
    #[arg(long)]
    markdown: bool,
    /// Exit with 1 if a finding has this level or a worse one, or if the run is a regression. Can be repeated
    #[arg(long, value_name = "WHAT", value_delimiter = ',', requires_if("regression", "others"))]
    fail_on: Vec<FailOn>,
    /// Give advice for this platform, whatever the log shows
    #[arg(long, value_parser = PossibleValuesParser::new(Platform::VARIANTS).try_map(|name| name.parse::<Platform>()))]
    platform: Option<Platform>,
    /// Print the log with addresses, names and tokens replaced; with --json or --markdown, redact that
    #[arg(long)]
    redact: bool,
    /// Also replace this word, such as a company's name. Can be repeated
    #[arg(long, value_name = "WORD", conflicts_with = "no_redact")]
    redact_word: Vec<String>,
    /// Print a link that opens the redacted log in the page at this address
    #[arg(long, value_name = "PAGE_URL")]
    link: Option<String>,
    /// Print a page that opens offline on the redacted log. VIEWER is the one-file page, klogline.html
    #[arg(long, value_name = "VIEWER")]
    html: Option<PathBuf>,
    /// Put the log into the link or the page as it is
    #[arg(long, requires = "packed", conflicts_with = "redact")]
    no_redact: bool,
    /// Put the runs in two or more logs or JSON reports side by side, and lead with the outlier
    #[arg(long, conflicts_with_all = ["link", "html", "redact", "redact_word"])]
    compare: bool,
    /// Hold the run against an earlier one's log or JSON report, or a folder with one for each. Can be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["link", "html"])]
    baseline: Vec<PathBuf>,
    /// The project's file, with its products and accepted findings [default: ./klogline.toml, if there is one]
    #[arg(long, value_name = "PATH")]
    config: Option<PathBuf>,
    /// Print each change of state as a pipe or a file grows, until Ctrl+C
    #[arg(long, conflicts_with_all = ["format", "others", "traffic", "redact", "redact_word"])]
    follow: bool,
    /// Print the script that completes these flags in a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<Shell>,
    #[command(flatten)]
    requests: requests::Options,
    /// What `--config` names, once it has been read.
    #[arg(skip)]
    project: Option<Project>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FailOn {
    Problem,
    Notice,
    Routine,
    Regression,
}

/// What the report lacks of the files that were named.
#[derive(Default)]
struct Gaps {
    has_unopened: bool,
    has_unread: bool,
    /// Ctrl+C ended a pipe.
    was_interrupted: bool,
}

/// Runs the `klogline` command.
pub fn run() -> ExitCode {
    let mut arguments = Arguments::parse();
    if let Some(shell) = arguments.completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Arguments::command(), "klogline", &mut script);
        return print(&String::from_utf8_lossy(&script), false).map_or_else(refuse, |()| ExitCode::SUCCESS);
    }
    if arguments.files.is_empty() {
        if io::stdin().is_terminal() {
            let _ = Arguments::command().print_help();
            return ExitCode::from(2);
        }
        arguments.files.push("-".into());
    }
    arguments.redact |= !arguments.redact_word.is_empty();
    match read_project(arguments.config.as_deref()) {
        Ok(project) => arguments.project = project,
        Err(refusal) => return refuse(refusal),
    }
    let mut gaps = Gaps::default();
    match arguments.execute(&mut gaps) {
        Ok(_) if gaps.has_unopened => ExitCode::from(2),
        Ok(false) if gaps.has_unread && !arguments.fail_on.is_empty() => refuse(Refusal::new(
            "--fail-on cannot pass, because a file went unread, in whole or in part.",
            "Fetch that file again, or leave it out.",
        )),
        Ok(false) if gaps.was_interrupted && !arguments.fail_on.is_empty() => refuse(Refusal::new(
            "--fail-on cannot pass, because the input was not read to its end.",
            "Let the input end, or save it into a file first.",
        )),
        Ok(failed) => ExitCode::from(u8::from(failed)),
        Err(refusal) => refuse(refusal),
    }
}

/// From the path that was named, or else from the working folder. The input never chooses it.
fn read_project(named: Option<&Path>) -> Result<Option<Project>, Refusal> {
    let path = named.unwrap_or(Path::new(project::FILE_NAME));
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(limits::PROJECT_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(_) => Project::parse(&name(path), &bytes).map(Some),
        Err(error) if named.is_none() && error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => {
            let cause = format!("It cannot be opened: {error}.");
            Err(Refusal::new(cause, "Name the project's file with --config.").in_file(&name(path)))
        }
    }
}

fn refuse(refusal: Refusal) -> ExitCode {
    complain(&refusal);
    ExitCode::from(2)
}

fn complain(refusal: &Refusal) {
    let _ = writeln!(io::stderr(), "klogline: {}\n{}", text::printable(&refusal.cause), refusal.next_step);
}

impl Arguments {
    /// Returns whether `--fail-on` was met.
    fn execute(&self, gaps: &mut Gaps) -> Result<bool, Refusal> {
        if self.follow {
            return self.follow();
        }
        if self.compare {
            return self.side_by_side(gaps);
        }

        let viewer = self.html.as_deref().map(Viewer::read).transpose()?;
        let log = self.read(&self.files, gaps)?;
        log.notes.unread.iter().for_each(|unread| complain(&unread.refusal));
        if !self.baseline.is_empty() {
            return self.against_baseline(&log, gaps);
        }
        if self.is_packed() {
            link::check_size(&log, &Part::default())?;
        }
        let redactor = self.redacts().then(|| Redactor::new(&log, &self.redact_word));
        let records = Records::new(&log, redactor.as_ref());
        let outgoing = || Outgoing::of(&log, redactor.as_ref(), self.choices());
        let packed = || {
            let view = stored::View { advice: self.platform.map(|it| it.name().into()), ..stored::View::default() };
            link::pack(records, Part::default(), view)
        };
        let output = match (&self.link, &viewer) {
            (Some(page), _) => link::to_page(page, &packed()) + "\n",
            (_, Some(viewer)) => viewer.with(&packed()),
            _ if self.requests.are_given() => {
                let format = match (self.json, self.markdown) {
                    (true, _) => requests::Format::Json,
                    (_, true) => requests::Format::Markdown,
                    _ => requests::Format::Text,
                };
                let outgoing = outgoing()?;
                let query = outgoing.same_requests(&log, self.requests.query(&log)?);
                self.requests.report(&outgoing, &query, format)
            }
            _ if self.json => report::json::report(&outgoing()?),
            _ if self.markdown => report::markdown::report(&outgoing()?),
            _ if self.redact => {
                let mut extract = Extract::new(records, Part::default());
                while let Some(piece) = extract.next_piece(records) {
                    log.check_text()?;
                    print(&piece, false)?;
                }
                return Ok(self.gate(&log));
            }
            _ => return print(&report::text::report(&log, self.platform), true).map(|()| self.gate(&log)),
        };
        log.check_text()?;
        if let Some(warning) = self.link.as_ref().and_then(|_| link::too_long_for(output.len()).last()) {
            let _ = writeln!(
                io::stderr(),
                "klogline: at {} characters, the link is too long for {warning}.",
                phrase::number(output.len())
            );
        }
        print(&output, false).map(|()| self.gate(&log))
    }

    /// Whether the log itself goes into a link or a page.
    fn is_packed(&self) -> bool {
        self.link.is_some() || self.html.is_some()
    }

    fn redacts(&self) -> bool {
        self.redact || self.is_packed() && !self.no_redact
    }

    /// Returns whether a finding meets `--fail-on`.
    fn gate(&self, log: &Log) -> bool {
        let is_failing = |it: &&Finding| !it.is_accepted() && self.fails_at(Some(it.level));
        let failing: Vec<_> = log.findings.iter().filter(is_failing).take(MOST_OFFERS).collect();
        for finding in &failing {
            self.offer_to_accept(log, finding);
        }
        !failing.is_empty()
    }

    /// A job's console is often public, so it gets nothing of a log that is to be redacted.
    fn offer_to_accept(&self, log: &Log, finding: &Finding) {
        if let Some(lines) = log.lines_to_accept(finding).filter(|_| !self.redacts()) {
            let title = text::printable(&log.title(finding).to_string());
            let file = self.project.as_ref().map_or(project::FILE_NAME, |project| &project.name);
            let _ =
                writeln!(io::stderr(), "klogline: --fail-on is met: {title}.\nTo accept that, add to {file}:\n{lines}");
        }
    }

    fn choices(&self) -> Choices {
        Choices { platform: self.platform, pins: Vec::new() }
    }

    /// Given the level of a log's worst finding.
    fn fails_at(&self, worst: Option<Level>) -> bool {
        let levels = self.fail_on.iter().filter_map(|fail_on| match fail_on {
            FailOn::Problem => Some(Level::Problem),
            FailOn::Notice => Some(Level::Notice),
            FailOn::Routine => Some(Level::Routine),
            FailOn::Regression => None,
        });
        worst.is_some() && worst <= levels.max()
    }

    fn reader(&self) -> Reader {
        let matches_messages = self.project.as_ref().is_some_and(|project| !project.harmless.is_empty());
        let quotes = (self.json || self.markdown) && !self.compare && !self.requests.are_given();
        Reader::keeping(match quotes {
            _ if self.redact || self.is_packed() || matches_messages => KeptText::All,
            true => KeptText::ForQuotes,
            false => KeptText::None,
        })
    }

    /// A saved page opens as its link would, but what its sender accepted does not open a gate.
    fn finish(&self, mut reader: Reader) -> Result<Log, Refusal> {
        match reader.take_saved_page() {
            Some(packed) => link::open_under(WhoseProject::Own(self.project.as_ref()), &packed).map(|(log, _)| log),
            None => reader.finish_under(self.project.as_ref(), time::now()),
        }
    }

    fn read(&self, paths: &[PathBuf], gaps: &mut Gaps) -> Result<Log, Refusal> {
        let mut reader = self.reader();
        let progress = files::progress(paths);
        let mut read_pipe = |path: &Path, pipe: Box<dyn Read + Send>, reader: &mut Reader| {
            let interrupt = Interrupt::catch();
            let read = reader.read(&name(path), progress.wrap_read(Pipe::new(pipe, &interrupt)));
            gaps.was_interrupted |= interrupt.has_come();
            read
        };
        let read_all = paths.iter().try_for_each(|path| {
            if path == Path::new("-") {
                return read_pipe(path, Box::new(io::stdin()), &mut reader);
            }
            match File::open(path).and_then(|file| Ok((file.metadata()?, file))) {
                Ok((about, file)) if about.is_file() => {
                    reader.read_stored(files::stored(path, about.len(), Ok(file), &progress))
                }
                Ok((about, file)) if !about.is_dir() => read_pipe(path, Box::new(file), &mut reader),
                Ok(_) => reader.read_folder(&name(path), files::in_folder(path, &progress)),
                Err(error) => {
                    gaps.has_unopened = true;
                    let cause = format!("It cannot be opened: {error}.");
                    reader.skip(&name(path), Refusal::new(cause, "Name the log's file, or pipe the log in."));
                    Ok(())
                }
            }
        });
        let log = read_all.and_then(|()| self.finish(reader));
        progress.finish_and_clear();
        if gaps.was_interrupted {
            let _ = writeln!(io::stderr(), "klogline: Ctrl+C ended the input. The report is on what had come by then.");
        }
        let log = log?;
        gaps.has_unread |= log.notes.lacks_a_file();
        Ok(log)
    }
}

/// `anstream` keeps colours for a terminal, and honours `NO_COLOR`. A reader that has left is no error.
fn print(text: &str, has_colours: bool) -> Result<(), Refusal> {
    let written = if has_colours {
        anstream::stdout().write_all(text.as_bytes())
    } else {
        io::stdout().write_all(text.as_bytes())
    };
    is_read(written).map(drop)
}

/// Sends what was written to standard output on its way, and returns whether anybody still reads it.
fn is_read(written: io::Result<()>) -> Result<bool, Refusal> {
    match written.and_then(|()| io::stdout().flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Refusal::new(format!("The output cannot be written: {error}."), "Check where it goes.")),
    }
}
