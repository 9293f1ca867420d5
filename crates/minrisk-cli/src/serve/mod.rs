//! `minrisk serve`: the connections, from the first to the signal that ends them.

mod body;
mod patient;
mod query;
mod routes;

use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use minrisk::Model;
use minrisk_io::{Error, Result};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::flags::Serve;
use crate::terminal;
use patient::Patient;
use routes::Routes;

/// Further connections wait for one of these to close. It is under the usual limit of 1,024 open files.
const MOST_CONNECTIONS: usize = 900;
/// The most that is buffered for a connection, and so the longest head of a request.
const BUFFER_BYTES: usize = 64 << 10;
/// After a failure to accept, such as for want of files, the next try waits so long.
const PAUSE: Duration = Duration::from_millis(50);

pub fn serve(flags: Serve) -> Result<()> {
    let (threads, timeout) = (minrisk_kernels::parallel::threads(), Duration::from_secs(flags.timeout));
    let routes = Arc::new(Routes::new(Model::load(&flags.model)?, flags.encoders, threads, timeout)?);
    let place = format!("{}:{}", flags.host, flags.port);
    let failed = |source: io::Error| Error::Io { path: place.clone().into(), source };
    let listener = std::net::TcpListener::bind((flags.host.trim_matches(['[', ']']), flags.port))
        .map_err(|error| Error::Input(format!("{place}: {error}; choose another --host or --port")))?;
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(threads).max_blocking_threads(threads).enable_all().build().map_err(failed)?;
    runtime.block_on(listen(listener, routes, timeout)).map_err(failed)
}

async fn listen(listener: std::net::TcpListener, routes: Arc<Routes>, timeout: Duration) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, mut stop) = (TcpListener::from_std(listener)?, pin!(stop_signal()?));
    announce(listener.local_addr()?);
    let (under_way, room) = (GracefulShutdown::new(), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(timeout).max_buf_size(BUFFER_BYTES).half_close(true);
    loop {
        let mut next = pin!(async { (room.clone().acquire_owned().await, listener.accept().await) });
        let unless_stopped = poll_fn(|task| match stop.as_mut().poll(task) {
            Poll::Ready(()) => Poll::Ready(None),
            Poll::Pending => next.as_mut().poll(task).map(Some),
        });
        let Some((place, accepted)) = unless_stopped.await else { break };
        let Ok((stream, _)) = accepted else {
            tokio::time::sleep(PAUSE).await;
            continue;
        };
        // Without it an answer may only come later.
        let _ = stream.set_nodelay(true);
        let routes = routes.clone();
        let service = service_fn(move |request| {
            let routes = routes.clone();
            async move { Ok::<_, Infallible>(routes.respond(request).await) }
        });
        let connection = under_way.watch(http.serve_connection(TokioIo::new(Patient::new(stream, timeout)), service));
        // A connection that fails concerns only its client.
        tokio::spawn(async move { drop((connection.await, place)) });
    }
    drop(listener);
    terminal::say("Stopping, once the requests under way are answered");
    under_way.shutdown().await;
    Ok(())
}

fn announce(address: SocketAddr) {
    terminal::say(&format!("Listening on http://{address} (POST /predict, GET /health, GET /openapi.json)"));
    if !address.ip().is_loopback() {
        terminal::warn(&["other machines can reach this port, and it has no password and no encryption"]);
    }
}

/// Ends at SIGTERM or Ctrl-C, which are caught from the moment that this is called.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut signals = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
    Ok(poll_fn(move |task| match signals.iter_mut().any(|signal| signal.poll_recv(task).is_ready()) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    }))
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut signal = tokio::signal::windows::ctrl_c()?;
    Ok(poll_fn(move |task| signal.poll_recv(task).map(drop)))
}
