//! The batch scripts for the job array and the merge. Every word that comes from the user is quoted.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::diagnostic::{Context, Failure, Result};

pub struct Scripts {
    /// The words that start `cytoforge`.
    pub program: Vec<OsString>,
    /// The command of each task: `run` or `fit`.
    pub command: &'static str,
    /// The job name of the array.
    pub name: String,
    /// Holds the shards and the logs.
    pub folder: PathBuf,
    pub shards: u64,
    pub at_once: Option<u64>,
    /// Whether the user gave `--threads`. If not, each task uses the CPUs that Slurm gives it.
    pub has_threads: bool,
    /// The options of `sbatch`, and the words of the command that follow the task's command or `cytoforge merge`.
    pub array: (Vec<String>, Vec<OsString>),
    pub merge: (Vec<String>, Vec<OsString>),
    /// The arguments of a `cytoforge report` that follows the merge, ending with the table. Empty if there is no
    /// report.
    pub report: Vec<OsString>,
    /// The arguments of a `cytoforge fit` that follows the merge, for profiles or a sample.
    pub sequel: Option<Vec<OsString>>,
}

pub struct Script {
    /// The options of `sbatch`, which `text` has too.
    pub options: Vec<String>,
    pub text: String,
}

impl Script {
    fn then(self, lines: &str) -> Self {
        Self { text: self.text + lines, ..self }
    }
}

pub fn merge_name(name: &str) -> String {
    format!("{name}-merge")
}

fn text(word: &OsStr) -> Result<&str> {
    word.to_str().ok_or_else(|| {
        Failure::usage(format!("`{}` cannot stand in a script, as it is not UTF-8", word.display()))
    })
}

fn quoted(word: impl AsRef<OsStr>) -> Result<String> {
    text(word.as_ref()).map(crate::files::shell_word)
}

/// An `#SBATCH` line. `sbatch` has quotes and escapes of its own, but none for a line break.
fn directive(option: &str) -> Result<String> {
    if option.contains(char::is_control) {
        return Err(Failure::usage(format!("Slurm cannot take {option:?}, which holds a control character")));
    }
    Ok(match option.split_once('=') {
        Some((name, value)) if value.contains([' ', '"', '\'', '#', '\\']) => {
            format!("#SBATCH {name}=\"{}\"\n", value.replace('\\', r"\\").replace('"', "\\\""))
        }
        _ => format!("#SBATCH {option}\n"),
    })
}

/// Formats ascending task numbers for `--array`, as in `1-3,5`.
fn ranges(tasks: &[u64]) -> String {
    let range = |run: &[u64]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    tasks.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

impl Scripts {
    fn threads(&self) -> &'static str {
        if self.has_threads { "" } else { r#" --threads="${SLURM_CPUS_ON_NODE:-1}""# }
    }

    /// The script of the job array. A task that is restarted resumes from its checkpoint.
    pub fn for_array(&self, tasks: &[u64]) -> Result<Script> {
        let limit = self.at_once.map_or(String::new(), |most| format!("%{most}"));
        let own = [format!("--job-name={}", self.name), format!("--array={}{limit}", ranges(tasks))];
        let threads = self.threads();
        let (name, shards, folder) = (self.command, self.shards, quoted(&self.folder)?);
        let task = format!(
            r#"{name} --shard="$SLURM_ARRAY_TASK_ID/{shards}" --resume{threads} \
    --output={folder}/"$SLURM_ARRAY_TASK_ID.shard""#
        );
        let task = command(&self.program, &task, &self.array.1)?;
        Ok(self.preamble("%a", &self.array.0, &own)?.then(&format!("exec {task}\n")))
    }

    /// The script of the merge. It starts once the arrays have ended for any reason, so after a failed task it fails,
    /// and does not wait for ever.
    pub fn for_merge(&self, arrays: &[String]) -> Result<Script> {
        let mut own = vec![format!("--job-name={}", merge_name(&self.name))];
        own.extend((!arrays.is_empty()).then(|| format!("--dependency=afterany:{}", arrays.join(":"))));
        let shards = format!("merge {}/{{1..{}}}.shard", quoted(&self.folder)?, self.shards);
        let (preamble, merge) =
            (self.preamble("merge", &self.merge.0, &own)?, command(&self.program, &shards, &self.merge.1)?);
        if let Some(words) = &self.sequel {
            let fit = command(&self.program, &format!("fit --resume{}", self.threads()), words)?;
            return Ok(preamble.then(&format!("{merge} || exit\nexec {fit}\n")));
        }
        let Some(table) = self.report.last() else { return Ok(preamble.then(&(merge + "\n"))) };
        // A sweep in which some sets fail has a table too, and so gets its pictures.
        let (began, table) = (quoted(self.folder.join("merge.began"))?, quoted(table)?);
        let report = command(&self.program, "report", &self.report)?;
        Ok(preamble.then(&format!(
            "touch {began}\n{merge}\nstatus=$?\n\
             [[ {began} -nt {table} ]] || {report} || exit\nexit $status\n"
        )))
    }

    fn preamble(&self, log: &str, options: &[String], own: &[String]) -> Result<Script> {
        let folder = text(self.folder.as_os_str())?;
        if folder.contains('\\') {
            return Err(Failure::usage(format!(
                "Slurm cannot write logs in {folder}, whose name holds a backslash"
            )));
        }
        let logs =
            [format!("--output={}/{log}.log", folder.replace('%', "%%")), "--open-mode=append".to_owned()];
        let options = [&logs, options, own].concat();
        let directives = options.iter().map(|option| directive(option)).collect::<Result<String>>()?;
        let here = std::env::current_dir().context(|| "cannot find the current folder".to_owned())?;
        Ok(Script {
            text: format!("#!/usr/bin/env bash\n{directives}\ncd {} || exit\n", quoted(here)?),
            options,
        })
    }
}

/// A command line: `program`, then `start` unquoted, then each of `words` quoted on a line of its own.
fn command(program: &[OsString], start: &str, words: &[OsString]) -> Result<String> {
    let program = program.iter().map(quoted).collect::<Result<Vec<_>>>()?.join(" ");
    let words = words.iter().map(|word| Ok(format!(" \\\n    {}", quoted(word)?)));
    Ok(format!("{} {start}{}", program, words.collect::<Result<String>>()?))
}
