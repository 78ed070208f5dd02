//! Starting and stopping.

use std::future::Future;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::Duration;

use actix_web::http::Uri;
use actix_web::{HttpServer, rt, web};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tailboard_safety::accounts::{first_link, realm};
use tailboard_safety::{Error, Result, Workspace};

use crate::Clock;
use crate::app::{State, app};

/// How long requests under way may take to finish at a shutdown.
const SHUTDOWN_SECONDS: u64 = 10;
/// How long a silent connection is kept. With actix's five seconds, a busy machine drops clients that are about to send.
const PATIENCE: Duration = Duration::from_secs(75);

/// PEM files.
#[derive(Clone, Debug)]
pub struct Tls {
    /// The server's certificate, then the rest of its chain.
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// Where and how to serve.
#[derive(Clone, Debug)]
pub struct ServerOptions {
    pub host: IpAddr,
    /// Zero takes any free port.
    pub port: u16,
    pub tls: Option<Tls>,
    /// A proxy in front ends TLS, so cookies are `Secure` although this server speaks plain HTTP.
    pub behind_tls_proxy: bool,
    /// The other sites whose scripts may call the server, such as `https://permits.example`.
    pub origins: Vec<String>,
    /// How many requests may wait for a model before more get a 503.
    pub model_queue: usize,
    pub clock: Clock,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            host: Ipv4Addr::LOCALHOST.into(),
            port: 8080,
            tls: None,
            behind_tls_proxy: false,
            origins: Vec::new(),
            model_queue: 16,
            clock: Clock::default(),
        }
    }
}

/// A server that holds its port and is ready to run.
pub struct Server {
    /// Such as `http://127.0.0.1:8080`.
    pub url: String,
    /// A one-time link to the first admin's account, for as long as no admin has a password.
    pub sign_in_link: Option<String>,
    cookie_name: String,
    listener: TcpListener,
    tls: Option<ServerConfig>,
    state: web::Data<State>,
}

impl Server {
    pub fn bind(workspace: Workspace, mut options: ServerOptions) -> Result<Self> {
        options.origins = options.origins.iter().map(|text| origin(text)).collect::<Result<_>>()?;
        let tls = options.tls.as_ref().map(tls_config).transpose()?;
        let address = SocketAddr::new(options.host, options.port);
        let bound = TcpListener::bind(address).and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (mut address, listener) = bound
            .map_err(|cause| Error::Conflict(format!("cannot listen on {address}: {cause}; choose another --port")))?;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        let sign_in_link = first_link(&workspace)?.map(|invitation| format!("{url}{}", invitation.link));
        // Browsers share cookies among a host's ports. Servers in containers may even listen on the same port.
        let cookie_name = format!("tailboard-{}-{}", realm(&workspace)?, address.port());
        Ok(Self {
            url,
            sign_in_link,
            cookie_name,
            listener,
            tls,
            state: web::Data::new(State::new(workspace, options)),
        })
    }

    /// Serves until Ctrl-C or a termination signal.
    pub fn run(self) -> io::Result<()> {
        self.serve(None)
    }

    /// Serves until `stop` is ready, and leaves signals alone.
    pub fn run_until(self, stop: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
        self.serve(Some(Box::pin(stop)))
    }

    /// At the end, requests under way finish and background tasks are cancelled.
    fn serve(self, stop: Option<Pin<Box<dyn Future<Output = ()> + Send>>>) -> io::Result<()> {
        let state = self.state.clone();
        let served = rt::System::new().block_on(async move {
            let cookie_name = self.cookie_name;
            let mut server =
                HttpServer::new(move || app(state.clone(), cookie_name.clone())).shutdown_timeout(SHUTDOWN_SECONDS);
            server = server.tcp_nodelay(true).keep_alive(PATIENCE).client_request_timeout(PATIENCE);
            // Otherwise a closed connection counts as half closed, and its request runs on.
            server = server.h1_allow_half_closed(false);
            if let Some(stop) = stop {
                server = server.shutdown_signal(stop);
            }
            match self.tls {
                Some(config) => server.listen_rustls_0_23(self.listener, config)?.run().await,
                None => server.listen(self.listener)?.run().await,
            }
        });
        self.state.tasks.stop();
        tracing::info!("stopped");
        served
    }
}

/// An origin as browsers send it.
pub(crate) fn origin(text: &str) -> Result<String> {
    let uri = text.parse::<Uri>().ok().filter(|uri| uri.path() == "/" && uri.query().is_none());
    match uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.authority())) {
        Some((scheme @ ("http" | "https"), host)) if !text.contains('*') => {
            Ok(format!("{scheme}://{host}").to_ascii_lowercase())
        }
        _ => Err(Error::Invalid(format!("{text} is not an origin; write it as https://host or https://host:port"))),
    }
}

fn tls_config(tls: &Tls) -> Result<ServerConfig> {
    let unreadable = |path: &Path, what: &str, cause: &dyn std::fmt::Display| {
        Error::Invalid(format!("{} holds no usable {what} in PEM form: {cause}", path.display()))
    };
    let chain = CertificateDer::pem_file_iter(&tls.certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|cause| unreadable(&tls.certificate, "certificate", &cause))?;
    let key = PrivateKeyDer::from_pem_file(&tls.key).map_err(|cause| unreadable(&tls.key, "private key", &cause))?;
    let config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    config.map_err(|cause| unreadable(&tls.certificate, "certificate for that key", &cause))
}
