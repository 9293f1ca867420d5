//! Reading the body of a request, within limits on its size, its time and the memory of all bodies together.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::{Body, Incoming};
use hyper::header::EXPECT;
use minrisk_io::service::Refusal;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

pub const MOST_BYTES: usize = 16 << 20;
/// A body up to this size never waits for another.
const SMALL_BYTES: usize = 64 << 10;
/// So many larger ones are held at once.
const MOST_LARGE: usize = 16;

static LARGE: Semaphore = Semaphore::const_new(MOST_LARGE);

pub struct Received {
    pub bytes: Vec<u8>,
    /// A large body keeps its place until it is answered.
    place: Option<SemaphorePermit<'static>>,
}

pub async fn read(request: Request<Incoming>, patience: Duration) -> Result<Received, Refusal> {
    let too_large =
        || Refusal::new(413, format!("the body is over the limit of {MOST_BYTES} bytes; send fewer records at a time"));
    if request.body().size_hint().lower() > MOST_BYTES as u64 {
        discard(request, patience);
        return Err(too_large());
    }
    let (mut body, mut received) = (request.into_body(), Received { bytes: vec![], place: None });
    let reading = async {
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| Refusal::new(400, "the body is cut short or badly framed; send it again"))?;
            let Some(part) = frame.data_ref() else { continue };
            match received.bytes.len() + part.len() {
                size if size > MOST_BYTES => return Err(too_large()),
                size if size > SMALL_BYTES && received.place.is_none() => received.place = LARGE.acquire().await.ok(),
                _ => {}
            }
            received.bytes.extend_from_slice(part);
        }
        Ok(())
    };
    match timeout(patience, reading).await {
        Ok(Ok(())) => Ok(received),
        Ok(Err(refusal)) => {
            discard(Request::new(body), patience);
            Err(refusal)
        }
        Err(_) => Err(Refusal::new(
            408,
            format!("the body took over {} s to arrive; send it faster, or raise --timeout", patience.as_secs()),
        )),
    }
}

/// Reads the body of a request that is refused, while the refusal goes out. A client that is cut off in the middle of
/// sending sees only a broken connection.
pub fn discard(request: Request<Incoming>, patience: Duration) {
    // Such a client sends nothing until it is asked to.
    if !request.headers().contains_key(EXPECT) && !request.body().is_end_stream() {
        let mut body = request.into_body();
        tokio::spawn(timeout(patience, async move { while let Some(Ok(_)) = body.frame().await {} }));
    }
}
