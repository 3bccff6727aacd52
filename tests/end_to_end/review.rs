//! `review`: groups in the terminal, the page's command, and the server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr};

use crate::project::{BALL, Project, Run};

crate::tests! {
    Nothing it_accepts_rejects_and_skips,
    Nothing it_goes_on_where_it_stopped,
    Nothing cases_of_one_cause_are_decided_together,
    Nothing a_shared_file_is_one_cause_from_any_folder_and_a_case_s_own_is_not,
    Nothing a_command_holds_only_for_its_own_run,
    Nothing overrides_rivals_and_stale_screenshots_are_not_accepted,
    Nothing the_server_answers_only_its_own_page,
}

/// Blessed, and then made brighter.
pub fn changed(count: usize) -> Project {
    let project = Project::with_balls(count);
    project.run("bless");
    (0..count).for_each(|index| project.replace(&format!("{index}.scene.toml"), "= 2", "= 3"));
    project
}

#[track_caller]
fn answer(project: &Project, status: i32, answers: &str) -> Run {
    let mut review = project.start("review");
    review.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
    Run::finish(review, status, "review")
}

/// `review --open`, which is killed if a test fails before it has ended.
pub struct Server {
    child: Child,
    log: BufReader<ChildStderr>,
    pub host: String,
    pub token: String,
}

impl Server {
    pub fn start(project: &Project) -> Self {
        let mut child = project.start("review --open");
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let line = (&mut log).lines().next().unwrap().unwrap();
        let [host, token] = [2, 3].map(|part| line.split('/').nth(part).unwrap().into());
        Self { child, log, host, token }
    }

    /// The whole response.
    fn ask(&self, line: &str, headers: &str, body: &str) -> String {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        write!(stream, "{line} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        std::io::read_to_string(stream).unwrap()
    }

    /// What it says until it ends.
    pub fn ending(mut self) -> String {
        std::io::read_to_string(self.log.by_ref()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn it_accepts_rejects_and_skips() {
    let project = changed(4);
    project.expect(1, "test --backend cpu");
    answer(&project, 1, "what?\nA\r\nr\ns\n")
        .says(&["light.0.intensity was 2, is 3", "1 accepted, 1 rejected, 2 left"]);
    let adopted = project.expect(1, "bless --from diptych-out --json");
    assert_eq!(adopted.column("status"), ["unchanged", "refused", "updated", "updated"]);
    assert_eq!(
        project.expect(1, "test --backend cpu --json").column("status"),
        ["passed", "failed", "passed", "passed"]
    );
}

fn it_goes_on_where_it_stopped() {
    let project = changed(3);
    project.expect(1, "test --backend cpu");
    answer(&project, 1, "a\nr\nq\n").says(&["1 accepted, 1 rejected, 1 left"]);
    let again = answer(&project, 1, "a\n");
    again.says(&["[3 of 3]", "2 accepted, 1 rejected, 0 left"]);
    assert!(!again.stderr.contains("[1 of 3]") && !again.stderr.contains("[2 of 3]"));
    assert_eq!(project.expect(1, "test --backend cpu --json").column("status"), ["passed", "failed", "passed"]);
}

fn cases_of_one_cause_are_decided_together() {
    let project = changed(9);
    project.replace("8.scene.toml", "= 3", "= 4");
    project.run("bless 5.scene.toml");
    project.expect(1, "test --backend cpu");
    answer(&project, 1, "").says(&["[1 to 7 of 8] 7 cases: light.0.intensity was 2, is 3", "and 1 more", "8 left"]);
    answer(&project, 1, "o\nr\nq\n").says(&["[1 of 8]", "0 accepted, 1 rejected"]);
    answer(&project, 1, "a\ns\n").says(&["6 cases: ", "[8 of 8]", "6 accepted, 1 rejected, 1 left"]);
    project.expect(1, "test --backend cpu").says(&["7 passed, 2 failed"]);
}

fn a_shared_file_is_one_cause_from_any_folder_and_a_case_s_own_is_not() {
    let project = Project::new();
    let quad = |red: f64| {
        let material = serde_json::json!({ "pbrMetallicRoughness": { "baseColorFactor": [red, 1, 1, 1] } });
        crate::fixture::Gltf::quad_with(|gltf| gltf.json["materials"][0] = material).glb()
    };
    let write_models = |red| {
        ["shared", "0/own", "1/own", "2/own", "3/own", "4/own"]
            .map(|name| project.write(&format!("{name}.glb"), quad(red)))
    };
    write_models(1.0);
    project.write("diptych.toml", "models = ['*/own.glb']\nimage.size = [16, 16]");
    for (index, scale) in [1, 1, 3, 1, 1].into_iter().enumerate() {
        let model = format!("{}shared.glb", "../".repeat(index));
        let scene = format!("camera.position = [0, 0, 9]\n[[object]]\nmodel = '{model}'\nscale = {scale}");
        project.write(&format!("{}s.scene.toml", "d/".repeat(index)), scene);
    }
    project.run("bless");
    write_models(0.1);
    project.expect(1, "test --backend cpu");
    let said = answer(&project, 1, &"s\n".repeat(6)).stderr;
    assert!(said.contains("5 cases: shared.glb has changed\n  d/d/s.scene.toml  FLIP"), "{said}");
    assert_eq!(said.matches(" cases: ").count(), 1);
}

fn a_command_holds_only_for_its_own_run() {
    let project = changed(3);
    let id = || project.text("diptych-out/index.html").split("\"id\":\"").nth(1).unwrap()[..16].to_owned();
    project.expect(1, "test --backend cpu");
    let first = id();
    for (lists, cause) in
        [("0-3", "has no case 3"), ("0,1 --reject 1", "both"), ("1-0", "rising"), ("0-99999999999", "has no case")]
    {
        project.expect(2, &format!("review --run {first} --accept {lists}")).says(&[cause]);
    }
    project.write("2.scene.toml", BALL.replace("= 2", "= 5"));
    project.expect(1, "test --backend cpu").says(&["3 failed"]);
    project.expect(2, &format!("review --run {first} --accept 0-2")).says(&["are about the pictures of the run"]);

    std::fs::rename(project.path("diptych-out"), project.path("artifact")).unwrap();
    project.expect(1, "test --backend cpu").says(&["3 failed"]);
    let line = format!("review artifact --run {}", id());
    project.expect(1, &format!("{line} --accept 0,2 --reject 1")).says(&["2 accepted, 1 rejected, 0 left"]);
    project.expect(1, &format!("{line} --accept 1 --reject 0")).says(&["was rejected", "it is the golden already"]);
    assert_eq!(project.expect(1, "test --backend cpu --json").column("status"), ["passed", "failed", "passed"]);
}

fn overrides_rivals_and_stale_screenshots_are_not_accepted() {
    let project = changed(1);
    project.expect(1, "test --backend cpu --exposure 1");
    answer(&project, 1, "a\n").says(&["its run had overrides", "0 accepted"]);

    let project = Project::new();
    project.write("diptych.toml", "[[screenshots]]\nfolder = 'shots'");
    let take = |grey: u8| {
        let png =
            crate::fixture::encode(&image::RgbaImage::from_pixel(4, 4, [grey; 4].into()), image::ImageFormat::Png);
        (0..5).for_each(|index| project.write(&format!("shots/{index}.png"), &png));
    };
    take(10);
    project.run("bless");
    for grey in [20, 30] {
        take(grey);
        project.expect(1, &format!("test --backend cpu --out {grey}"));
    }
    project.expect(1, "report 20 30");
    answer(&project, 1, "a\n").says(&[
        "10 cases: the screenshots",
        "is accepted already",
        "5 accepted, 0 rejected, 5 left",
    ]);
    project.expect(1, "bless --from 20").says(&["not the one that the run compared it with", "5 refused"]);
}

fn the_server_answers_only_its_own_page() {
    let project = changed(2);
    project.expect(1, "test --backend cpu");
    project.write("diptych-out/private.actual.png", project.read("goldens/0.png"));
    let golden = project.read("goldens/0.png");
    let server = Server::start(&project);
    let Server { host, token, .. } = &server;
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32 && *token != Server::start(&project).token);
    // A connection that says nothing holds up no other.
    let _idle = TcpStream::connect(host).unwrap();
    let [named, own] = [format!("Host: {host}"), format!("Host: {host}\r\nOrigin: http://{host}")];
    let decide = format!("POST /{token}/decide");
    let accept = r#"{"cases":[0],"decision":"accepted"}"#;
    for (status, line, headers, body) in [
        (200, format!("GET /{token}/"), &named, ""),
        (200, format!("GET /{token}/0.actual.png.js"), &named, ""),
        (303, format!("GET /{token}"), &named, ""),
        (403, "GET /".into(), &named, ""),
        (403, format!("POST /{}/decide", "0".repeat(32)), &own, accept),
        (403, format!("GET /{token}/"), &"Host: elsewhere.invalid".into(), ""),
        (403, decide.clone(), &named, accept),
        (403, decide.clone(), &format!("{named}\r\nOrigin: http://elsewhere.invalid"), accept),
        (404, format!("GET /{token}/decide"), &own, accept),
        (404, format!("GET /{token}/private.actual.png.js"), &named, ""),
        (404, format!("GET /{token}/../goldens/0.png.js"), &named, ""),
        (404, format!("GET /{token}/%2e%2e/0.scene.toml"), &named, ""),
        (400, decide.clone(), &own, "{"),
        (409, decide.clone(), &own, &accept.replace("[0]", "[0,2]")),
    ] {
        let response = server.ask(&line, headers, body);
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{line}: {response}");
    }
    assert!(project.read("goldens/0.png") == golden);
    assert!(server.ask(&decide, &own, accept).ends_with(r#"{"decided":{"0":"accepted"},"refusals":[]}"#));
    assert!(project.read("goldens/0.png") != golden);

    project.replace("1.scene.toml", "= 3", "= 4");
    project.expect(1, "test --backend cpu").says(&["1 passed"]);
    assert!(server.ask(&decide, &own, &accept.replace('0', "1")).contains("are about the pictures of the run"));
    assert!(server.ask(&format!("GET /{token}/"), &named, "").starts_with("HTTP/1.1 409"));
    server.ask(&format!("POST /{token}/finish"), &own, "");
    assert!(server.ending().contains("1 accepted, 0 rejected, 1 left"));
}
