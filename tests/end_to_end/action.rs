//! The shell steps of the GitHub Action, as action.yml has them, with folders in place of the cache and the artifacts.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::Value;

use crate::project::{BALL, Project, Run};

crate::tests! {
    Nothing shards_are_merged_and_a_gap_fails,
    Nothing a_lone_shard_is_merged,
    Nothing a_base_is_fetched_and_compared_with,
    Nothing reads_stay_in_the_workspace,
    Nothing bad_inputs_are_refused,
    Nothing a_release_is_installed_only_with_its_hash,
    Nothing the_gitlab_example_installs_a_release_only_with_its_hash,
    Nothing the_cache_key_follows_the_sources_and_the_system,
}

const ACTION: &str = include_str!("../../action.yml");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const ARCHIVE: &str = "diptych-Linux-X64.tar.gz";
const SCRIPT: &str = ".github/action/steps.sh";

/// One job's runner: a workspace with three blessed cases, and the binary as the cache restores it.
struct Job {
    machine: Project,
    inputs: BTreeMap<&'static str, &'static str>,
    variables: BTreeMap<&'static str, String>,
}

impl Job {
    fn new(inputs: &[(&'static str, &'static str)]) -> Self {
        let machine = Project::new();
        for name in ["a", "b", "with space/c"] {
            machine.write(&format!("work/{name}.scene.toml"), BALL);
        }
        machine.run("bless work");
        std::fs::create_dir_all(machine.path("temp/diptych/bin")).unwrap();
        symlink(env!("CARGO_BIN_EXE_diptych"), machine.path("temp/diptych/bin/diptych")).unwrap();
        let place = |name| machine.path(name).to_str().unwrap().to_owned();
        let variables = BTreeMap::from([
            ("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR").into()),
            ("GITHUB_WORKSPACE", place("work")),
            ("GITHUB_OUTPUT", place("outputs")),
            ("GITHUB_STEP_SUMMARY", place("summary")),
            ("RUNNER_TEMP", place("temp")),
            ("REF", "0123abc".into()),
            ("RUNNER_OS", "Linux".into()),
            ("RUNNER_ARCH", "X64".into()),
        ]);
        Self { machine, inputs: inputs.iter().copied().collect(), variables }
    }

    fn input(&self, name: &str) -> &str {
        let declaration = ACTION.split_once(&format!("\n  {name}:\n")).unwrap().1;
        let default = declaration.lines().find_map(|line| line.strip_prefix("    default: ")).unwrap();
        self.inputs.get(name).copied().unwrap_or(default.trim_matches('"'))
    }

    /// Runs the step of action.yml that calls the script so, with only the inputs that it passes on.
    #[track_caller]
    fn step(&self, name: &str, status: i32) -> Run {
        let step = ACTION.split("\n    - ").find(|step| step.contains(&format!("{SCRIPT}\" {name}"))).unwrap();
        let settings = || step.lines().filter_map(|line| line.trim().split_once(": "));
        let inputs = settings().filter_map(|(variable, value)| {
            Some((variable, self.input(value.strip_prefix("${{ inputs.")?.strip_suffix(" }}")?)))
        });
        let mut command = self.machine.command("bash", "-e -o pipefail -c");
        command.arg(settings().find(|(key, _)| *key == "run").unwrap().1).current_dir(self.machine.path("work"));
        Run::finish(command.envs(&self.variables).envs(inputs).spawn().unwrap(), status, name)
    }

    fn output(&self, name: &str) -> String {
        self.machine
            .text("outputs")
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(&format!("{name}=")))
            .unwrap()
            .into()
    }

    #[track_caller]
    fn test(&self, status: i32) -> Run {
        self.step("plan", 0);
        self.step("run", status)
    }

    /// Downloads the shards' artifacts as `actions/download-artifact` does, and merges them.
    #[track_caller]
    fn merge(&self, shards: &[&Self], status: i32) -> Run {
        self.step("plan", 0);
        let pattern = globset::Glob::new(&self.output("shards")).unwrap().compile_matcher();
        assert!(!pattern.is_match(self.output("artifact")));
        for shard in shards {
            let name = shard.output("artifact");
            assert!(pattern.is_match(&name), "{name}");
            let folder = format!("temp/diptych-shards/{}", if shards.len() == 1 { "" } else { &name });
            copy(&shard.machine.path("temp/diptych-out"), &self.machine, &folder);
        }
        self.step("run", status)
    }

    fn report(&self) -> Value {
        serde_json::from_slice(&self.machine.read("temp/diptych-out/report.json")).unwrap()
    }
}

fn copy(from: &Path, to: &Project, folder: &str) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let name = entry.path().strip_prefix(from).unwrap().display();
        to.write(&format!("{folder}/{name}"), std::fs::read(entry.path()).unwrap());
    }
}

fn shards_are_merged_and_a_gap_fails() {
    let shards = ["1/3", "2/3", "3/3"].map(|shard| Job::new(&[("shard", shard)]));
    shards.iter().for_each(|shard| _ = shard.test(0));
    assert_eq!(shards[1].output("artifact"), "diptych-report-shard-2-of-3");
    let last = Job::new(&[("merge", "true")]);
    last.merge(&shards.each_ref(), 0);
    assert_eq!(last.report()["passed"], 3);

    last.merge(&[&shards[0], &shards[2]], 2).says(&["2/3"]);
    last.merge(&[], 2).says(&["no shard uploaded a report"]);

    for shard in &shards {
        for name in ["a", "b", "with space/c"] {
            shard.machine.replace(&format!("work/{name}.scene.toml"), "= 2", "= 3");
        }
        shard.test(1);
    }
    last.merge(&shards.each_ref(), 1);
    assert!(last.machine.text("summary").contains("b.scene.toml"));
    let picture = last.report()["cases"][0]["checks"][0]["actual"].take();
    assert!(last.machine.path("temp/diptych-out").join(picture.as_str().unwrap()).is_file());
}

fn a_lone_shard_is_merged() {
    let shard = Job::new(&[("shard", "1/1"), ("artifact", "props"), ("paths", "a.scene.toml\n\nwith space\n")]);
    shard.test(0);
    let last = Job::new(&[("merge", "true"), ("artifact", "props")]);
    last.merge(&[&shard], 0);
    assert_eq!(last.report()["passed"], 2);
}

fn reads_stay_in_the_workspace() {
    let job = Job::new(&[]);
    job.test(0);
    job.machine.copy_asset("sky.hdr");
    job.machine.write("work/a.scene.toml", format!("environment.file = '../sky.hdr'\n{BALL}"));
    job.test(2).says(&["sky.hdr", "outside the asset root"]);
}

fn bad_inputs_are_refused() {
    for (inputs, cause) in [
        (&[("merge", "yes")][..], "true or false"),
        (&[("shard", "1 of 2")], "K/N"),
        (&[("version", "../1.2.3")], "like 1.2.3"),
        (&[("sha256", "00")], "needs a release"),
        (&[("shard", "1/2"), ("merge", "true")], "not both"),
    ] {
        Job::new(inputs).step("plan", 2).says(&[cause]);
    }
}

/// Publishes this version in a folder that stands in for the repository's site, and returns the hash of its archive.
fn publish(job: &mut Job) -> String {
    let folder = format!("site/o/diptych/releases/download/v{VERSION}");
    let machine = &job.machine;
    machine.write("packed/diptych", format!("#!/bin/sh\nexec '{}' \"$@\"", env!("CARGO_BIN_EXE_diptych")));
    let script = format!(
        "chmod +x packed/diptych && mkdir -p {folder} && tar czf {folder}/{ARCHIVE} -C packed diptych && cd {folder} && \
         sha256sum {ARCHIVE} > SHA256SUMS"
    );
    Run::finish(machine.command("sh", "-c").arg(script).spawn().unwrap(), 0, "packing");
    job.variables.insert("GITHUB_SERVER_URL", format!("file://{}", machine.path("site").display()));
    job.variables.insert("REPOSITORY", "o/diptych".into());
    machine.text(&format!("{folder}/SHA256SUMS"))[..64].into()
}

fn a_release_is_installed_only_with_its_hash() {
    let mut job = Job::new(&[]);
    job.step("plan", 0);
    assert_eq!(job.output("release"), "");
    job.variables.insert("REF", "v0".into());
    job.step("plan", 0);
    assert_eq!(job.output("release"), VERSION);

    let hash = publish(&mut job);
    job.variables.insert("RELEASE", VERSION.into());
    job.step("download", 0);
    assert!(!job.machine.path("temp/diptych/bin/diptych").is_symlink());
    job.test(0);

    let sums = format!("site/o/diptych/releases/download/v{VERSION}/SHA256SUMS");
    job.machine.replace(&sums, &hash, &"0".repeat(64));
    job.step("download", 2).says(&[&hash, "should have 000"]);
    job.machine.remove(&sums);
    job.step("download", 2).says(&["should have one in SHA256SUMS"]);
    assert!(!job.machine.path("temp/diptych/bin/diptych").exists());
    job.inputs.insert("sha256", hash.to_uppercase().leak());
    job.step("download", 0);
    job.variables.insert("RUNNER_ARCH", "ARM".into());
    job.step("download", 2).says(&["has no diptych-Linux-ARM.tar.gz", "name a commit"]);
}

fn the_gitlab_example_installs_a_release_only_with_its_hash() {
    let example = include_str!("../../examples/gitlab-ci.yml");
    let lines_of = |key: &str| example.split_once(key).unwrap().1.lines().map_while(|line| line.strip_prefix("    - "));
    let script = Vec::from_iter(lines_of("  before_script:\n").chain(lines_of("  script:\n"))).join("\n");
    let mut job = Job::new(&[]);
    let hash = publish(&mut job);
    for (hash, status) in [(&"0".repeat(64), 1), (&String::new(), 1), (&hash, 0)] {
        let mut command = job.machine.command("bash", "-e -o pipefail -c");
        command.arg(&script).current_dir(job.machine.path("work")).env("CI_PROJECT_DIR", job.machine.path("work"));
        command.env("DIPTYCH_REPOSITORY", format!("{}/o/diptych", job.variables["GITHUB_SERVER_URL"]));
        Run::finish(command.env("DIPTYCH_VERSION", VERSION).env("DIPTYCH_SHA256", hash).spawn().unwrap(), status, hash);
        assert_eq!(job.machine.path("work/diptych-out/junit.xml").exists(), status == 0);
    }
}

fn the_cache_key_follows_the_sources_and_the_system() {
    let mut job = Job::new(&[]);
    let source = Project::new();
    source.write(SCRIPT, std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(SCRIPT)).unwrap());
    job.variables.insert("GITHUB_ACTION_PATH", source.path("").to_str().unwrap().into());
    job.variables.insert("PATH", format!("{}:{}", source.path("bin").display(), std::env::var("PATH").unwrap()));
    let key_after = |name: &str, content: &str| {
        source.write(name, content);
        std::fs::set_permissions(source.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        job.step("plan", 0);
        job.output("key")
    };
    key_after("bin/uname", "#!/bin/sh\necho Linux");
    let first = key_after("bin/getconf", "#!/bin/sh\necho glibc 2.43");
    assert_eq!(key_after("docs/page.md", "words"), first);
    let edited = key_after("new_crate/src/lib.rs", "code");
    assert_ne!(edited, first);
    assert_ne!(key_after("bin/getconf", "#!/bin/sh\necho glibc 2.39"), edited);
}

fn a_base_is_fetched_and_compared_with() {
    let job = Job::new(&[("base", "old"), ("paths", "with space"), ("budget", "draco")]);
    let machine = &job.machine;
    std::fs::rename(machine.path("work"), machine.path("origin")).unwrap();
    machine.git(&["-C origin init -b old", "-C origin add .", "-C origin commit -m old", "-C origin switch -c new"]);
    machine.replace("origin/with space/c.scene.toml", "sphere", "box");
    machine.git(&["-C origin commit -a -m new", "clone --no-local --depth 1 origin work"]);
    job.test(1).says(&["0 of 1 pairs pass"]);
    assert!(machine.text("summary").contains("past its budget"));
    Job::new(&[("budget", "draco")]).step("plan", 2).says(&["needs `base`"]);
}
