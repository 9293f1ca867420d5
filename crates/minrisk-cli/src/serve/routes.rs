//! From a request to its response.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue, X_CONTENT_TYPE_OPTIONS};
use hyper::{Method, Request, Response, StatusCode};
use minrisk::{Model, Threads};
use minrisk_io::Result;
use minrisk_io::service::{Answered, Parameter, Refusal, Service, openapi};

use super::{body, query};

/// The services of so many different queries are kept ready.
const MOST_QUERIES: usize = 32;
/// A body up to this size is tried on the thread that read it, which then serves no other connection.
const QUICK_BYTES: usize = 16 << 10;
/// So many warnings go into the header, and so many letters of each. Proxies allow all headers about 8 kB.
const MOST_WARNINGS: usize = 4;
const LONGEST_WARNING: usize = 250;

pub struct Routes {
    model: Model,
    encoders: Vec<String>,
    threads: Threads,
    timeout: Duration,
    parameters: Vec<Parameter>,
    openapi: Bytes,
    services: Mutex<HashMap<String, Arc<Service>>>,
}

impl Routes {
    /// It fails now for a model that no request could use.
    pub fn new(model: Model, encoders: Vec<String>, threads: usize, timeout: Duration) -> Result<Self> {
        let parameters = query::parameters();
        let openapi = openapi(&model, &parameters, body::MOST_BYTES)?.into();
        let (threads, services) = (Threads::new(threads), Mutex::default());
        let routes = Self { model, encoders, threads, timeout, parameters, openapi, services };
        routes.service("").map_err(|refusal| minrisk_io::Error::Input(refusal.message))?;
        Ok(routes)
    }

    pub async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
        let allowed = match request.uri().path() {
            "/predict" if request.method() == Method::POST => {
                return self.predict(request).await.map_or_else(refused, answered);
            }
            "/health" if is_read => return json(StatusCode::OK, r#"{"status":"ok"}"#),
            "/openapi.json" if is_read => return json(StatusCode::OK, self.openapi.clone()),
            "/predict" => Some("POST"),
            "/health" | "/openapi.json" => Some("GET, HEAD"),
            _ => None,
        };
        body::discard(request, self.timeout);
        let status = if allowed.is_some() { 405 } else { 404 };
        let mut response = refused(Refusal::new(status, "use POST /predict, GET /health or GET /openapi.json"));
        response.headers_mut().extend(allowed.map(|methods| (ALLOW, HeaderValue::from_static(methods))));
        response
    }

    async fn predict(&self, request: Request<Incoming>) -> std::result::Result<Answered, Refusal> {
        let service = self.service(request.uri().query().unwrap_or_default());
        let (received, service, threads) = (body::read(request, self.timeout).await?, service?, self.threads);
        if let Some(outcome) =
            (received.bytes.len() <= QUICK_BYTES).then(|| service.answer_quickly(&received.bytes)).flatten()
        {
            return outcome;
        }
        let answer = move || {
            let outcome = threads.run(|| service.answer(&received.bytes));
            drop(received);
            outcome
        };
        let fault = |_| Err(Refusal::new(500, "a fault in minrisk itself; please report it with this request"));
        tokio::task::spawn_blocking(answer).await.unwrap_or_else(fault)
    }

    fn service(&self, query: &str) -> std::result::Result<Arc<Service>, Refusal> {
        let services = || self.services.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(service) = services().get(query) {
            return Ok(service.clone());
        }
        let mut options = query::options(query, &self.parameters)?;
        options.read.encoders.clone_from(&self.encoders);
        let service =
            Arc::new(Service::new(&self.model, options).map_err(|error| Refusal::new(400, error.to_string()))?);
        let mut services = services();
        if services.len() == MOST_QUERIES {
            services.clear();
        }
        services.insert(query.into(), service.clone());
        Ok(service)
    }
}

fn json(status: StatusCode, body: impl Into<Bytes>) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn refused(refusal: Refusal) -> Response<Full<Bytes>> {
    json(StatusCode::from_u16(refusal.status).expect("a status of three digits"), refusal.json())
}

/// The warnings go into a header, as JSON in printable ASCII, so that the body holds only the columns of `predict`.
fn answered(Answered { json: body, warnings }: Answered) -> Response<Full<Bytes>> {
    let mut response = json(StatusCode::OK, body);
    if !warnings.is_empty() {
        let cut = warnings
            .iter()
            .take(MOST_WARNINGS)
            .map(|warning| warning.chars().take(LONGEST_WARNING).collect::<String>());
        let mut header = String::new();
        for unit in cut.collect::<serde_json::Value>().to_string().encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ b' '..=b'~') => header.push(byte.into()),
                _ => write!(header, "\\u{unit:04x}").expect("a string takes any text"),
            }
        }
        response.headers_mut().insert("minrisk-warnings", header.try_into().expect("printable ASCII"));
    }
    response
}
