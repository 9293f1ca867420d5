//! Asking the Hugging Face hub for files, with the address and the token that its own libraries use.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use ureq::http::{Method, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::files::{self, CONFIG, Loaded, is_word};

/// The hub redirects to a renamed model, to its own cache, and then to its storage.
const MOST_REDIRECTS: usize = 8;
/// A busy hub is asked again after so many seconds, unless it says when.
const WAITS: [u64; 4] = [1, 2, 4, 8];
/// It is not waited for if it asks for more seconds than its window of rate limits has.
const LONGEST_WAIT: u64 = 300;

pub struct Client {
    agent: Agent,
    hub: String,
    token: Option<String>,
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The path in this variable, or else this place in the folder of Hugging Face's libraries.
pub fn home(name: &str, place: &str) -> Option<PathBuf> {
    let cache = || variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cache")));
    let home = || variable("HF_HOME").map(PathBuf::from).or_else(|| Some(cache()?.join("huggingface")));
    variable(name).map(PathBuf::from).or_else(|| Some(home()?.join(place)))
}

impl Client {
    pub fn new() -> Self {
        let settings = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_per_read(Some(Duration::from_secs(300)))
            .http_status_as_error(false)
            // The commit is in the header of a redirect, so those are followed by hand.
            .max_redirects(0);
        let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let saved = || Some(fs::read_to_string(home("HF_TOKEN_PATH", "token")?).ok()?.trim().to_owned());
        let token = variable("HF_TOKEN").or_else(saved).filter(|token| !token.is_empty());
        Self { agent: settings.build().into(), hub: hub.trim_end_matches('/').into(), token }
    }

    /// The commit for which a revision stands. As the hub's own libraries do, it asks for a file's headers alone, and
    /// looks at those of a redirect too.
    pub fn commit(&self, name: &str, revision: &str) -> Loaded<Option<String>> {
        const KEY: &str = "X-Repo-Commit";
        let response =
            self.follow(Method::HEAD, [name, revision, CONFIG], |response| header(response, KEY).is_some())?;
        Ok(header(&response, KEY).filter(|commit| is_word(commit)).map(String::from))
    }

    /// A model's file, kept in `scratch`. If one other than its settings is absent, that is for the reader to judge.
    pub fn fetch(
        &self,
        name: &str,
        revision: &str,
        file: &str,
        scratch: impl FnOnce() -> Loaded<File>,
    ) -> Loaded<Option<File>> {
        let response = self.follow(Method::GET, [name, revision, file], |_| false)?;
        match response.status().as_u16() {
            404 if file != CONFIG => Ok(None),
            200 => {
                files::check_size(file, response.body().content_length().unwrap_or(0))?;
                // One byte more is enough to be refused.
                let (mut body, mut kept) =
                    (response.into_body().into_reader().take(files::most_bytes(file) + 1), scratch()?);
                io::copy(&mut body, &mut kept)
                    .map_err(|error| format!("the download of {file} failed ({error}); try again"))?;
                Ok(Some(kept))
            }
            status => Err(refusal(status, header(&response, "X-Error-Code"))),
        }
    }

    /// The first answer that is no redirect, or that is enough.
    fn follow(
        &self,
        method: Method,
        [name, revision, file]: [&str; 3],
        is_enough: impl Fn(&Response<Body>) -> bool,
    ) -> Loaded<Response<Body>> {
        let mut address = format!("{}/{name}/resolve/{revision}/{file}", self.hub);
        for _ in 0..MOST_REDIRECTS {
            let response = self.ask(&method, &address)?;
            address = match header(&response, "Location")
                .filter(|_| response.status().is_redirection() && !is_enough(&response))
            {
                Some(path) if path.starts_with('/') => format!("{}{path}", origin(&address)),
                Some(other) => other.into(),
                None => return Ok(response),
            };
        }
        Err("the hub redirects without end; try again later, or give a folder".into())
    }

    fn ask(&self, method: &Method, address: &str) -> Loaded<Response<Body>> {
        let mut waits = WAITS.into_iter();
        loop {
            let mut request = if method == Method::HEAD { self.agent.head(address) } else { self.agent.get(address) };
            // The hub's storage must not see the token.
            if let Some(token) = self.token.as_ref().filter(|_| origin(address) == origin(&self.hub)) {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            let response = request
                .call()
                .map_err(|error| format!("the hub cannot be reached ({error}); try again, or give a folder"))?;
            // The second has the form `"resolvers";r=0;t=55`.
            let asked = header(&response, "Retry-After").or_else(|| header(&response, "RateLimit")?.split("t=").nth(1));
            let wait = waits.next().map(|wait| asked.and_then(|seconds| seconds.parse().ok()).unwrap_or(wait));
            match (response.status().as_u16(), wait) {
                (429 | 502..=504, Some(wait @ ..=LONGEST_WAIT)) => std::thread::sleep(Duration::from_secs(wait)),
                _ => return Ok(response),
            }
        }
    }
}

/// The scheme, the host and the port.
fn origin(address: &str) -> &str {
    &address[..address.match_indices('/').nth(2).map_or(address.len(), |(at, _)| at)]
}

fn refusal(status: u16, code: Option<&str>) -> String {
    match (status, code) {
        (_, Some("GatedRepo")) => "it is gated; accept its terms on the hub, and set HF_TOKEN".into(),
        (_, Some("RevisionNotFound")) => "the hub has no such revision of it; check what follows the @".into(),
        (_, Some("EntryNotFound")) => format!("it has no {CONFIG}"),
        // The hub does not tell a stranger whether a model is absent or private.
        (401 | 403 | 404, _) => "it is no folder, and no open model on the hub; check the name, and HF_TOKEN".into(),
        _ => format!("the hub answers with status {status}; try again later, or give a folder"),
    }
}

fn header<'r>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}
