//! `review --open`: the page, served to this machine's browser, which carries its decisions out at once.

use std::io::{self, IsTerminal, stderr};
use std::net::{Ipv4Addr, TcpListener};

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;

use super::docket::{Docket, Ruling};
use super::http::{Request, Response, requests};
use crate::Error;
use crate::report::{Check, application, picture_script};

#[derive(Deserialize)]
struct Order {
    cases: Vec<usize>,
    decision: Ruling,
}

struct Server<'a, 'b> {
    docket: &'a mut Docket<'b>,
    /// Its address and port.
    host: String,
    /// The first part of every path.
    token: String,
    /// The path that the browser is started with. Other users can read a command line, so it works only once.
    ticket: Option<String>,
    is_finished: bool,
}

/// Serves until the reviewer finishes.
pub fn serve(docket: &mut Docket) -> Result<(), Error> {
    let cannot_serve = |error: io::Error| Error::Usage(format!("the page cannot be served on 127.0.0.1: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(cannot_serve)?;
    let host = listener.local_addr().map_err(cannot_serve)?.to_string();
    let token = secret().map_err(cannot_serve)?;
    let ticket = stderr().is_terminal().then(secret).transpose().map_err(cannot_serve)?;
    docket.console.say(format_args!("review at http://{host}/{token}/"));
    docket.console.say("accepting writes the golden at once; end with Finish or Ctrl-C");
    if let Some(Err(error)) = ticket.as_ref().map(|ticket| open::that_detached(format!("http://{host}/{ticket}/"))) {
        docket.console.say(format_args!("warning: no browser could be started: {error}"));
    }
    let mut server = Server { docket, host, token, ticket, is_finished: false };
    for (request, stream) in requests(listener) {
        let response = server.answer(&request).unwrap_or_else(|error| Response::refusal("409 Conflict", error));
        // A browser that has gone does not end the review.
        _ = response.send(stream);
        if server.is_finished {
            break;
        }
    }
    Ok(())
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// It takes as long wherever they differ.
fn is_secret(given: &str, secret: &str) -> bool {
    given.len() == secret.len() && given.bytes().zip(secret.bytes()).fold(0, |gap, (a, b)| gap | (a ^ b)) == 0
}

impl Server<'_, '_> {
    fn answer(&mut self, request: &Request) -> Result<Response, Error> {
        let forbidden = || Ok(Response::refusal("403 Forbidden", "Use the address that `diptych review` printed."));
        // Another site reaches this port under its own name, or from its own origin.
        let own_origin = format!("http://{}", self.host);
        let is_own = request.origin.as_ref().map_or(request.method == "GET", |origin| *origin == own_origin);
        if !is_own || request.host.as_ref() != Some(&self.host) {
            return forbidden();
        }
        let path = request.path.split('?').next().unwrap_or_default().trim_start_matches('/');
        let (token, route) = path.split_once('/').unwrap_or((path, ""));
        if self.ticket.take_if(|ticket| is_secret(token, ticket)).is_some() || is_secret(path, &self.token) {
            return Ok(Response::redirect(&format!("/{}/", self.token)));
        }
        if !is_secret(token, &self.token) {
            return forbidden();
        }
        let response = match (request.method.as_str(), route) {
            ("GET", "") => {
                self.docket.check_run()?;
                Some(Response::of("text/html", application(self.docket.report, json!(self.docket.rulings))))
            }
            ("GET", file) => self.picture(&percent_decode_str(file).decode_utf8_lossy())?,
            ("POST", "decide") => Some(self.decide(&request.body)?),
            ("POST", "finish") => {
                self.is_finished = true;
                Some(Response::of("application/json", "null".into()))
            }
            _ => None,
        };
        Ok(response.unwrap_or_else(|| Response::refusal("404 Not Found", "The report has no such part.")))
    }

    /// Only one that the report names.
    fn picture(&self, script: &str) -> Result<Option<Response>, Error> {
        let mut files = self.docket.report.cases.iter().flat_map(|case| &case.checks).flat_map(Check::files);
        let Some(file) = files.find(|&file| Some(file) == script.strip_suffix(".js")) else { return Ok(None) };
        self.docket.check_run()?;
        Ok(picture_script(self.docket.folder, file)?.map(|script| Response::of("text/javascript", script)))
    }

    fn decide(&mut self, body: &[u8]) -> Result<Response, Error> {
        let Order { cases, decision } = match serde_json::from_slice(body) {
            Ok(order) => order,
            Err(error) => return Ok(Response::refusal("400 Bad Request", error)),
        };
        let refusals = self.docket.decide(&cases, decision)?;
        Ok(Response::of(
            "application/json",
            json!({ "decided": self.docket.rulings, "refusals": refusals }).to_string(),
        ))
    }
}
