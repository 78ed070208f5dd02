use std::io;
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tailboard_api::{Server, ServerOptions, Tls};
use tailboard_safety::{Workspace, grade};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// The port; 0 takes any free one
    #[arg(long, default_value_t = ServerOptions::default().port)]
    port: u16,
    /// The address to listen on; 0.0.0.0 serves the whole network
    #[arg(long, value_name = "ADDRESS", default_value_t = ServerOptions::default().host)]
    host: IpAddr,
    /// Serve HTTPS with this certificate chain (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A proxy in front ends TLS, so mark cookies Secure
    #[arg(long, conflicts_with = "tls_cert")]
    behind_tls_proxy: bool,
    /// Let scripts of this site call the server with a token (CORS); may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// How many requests may wait for a model before more get a 503
    #[arg(long, value_name = "N", default_value_t = ServerOptions::default().model_queue as u16)]
    model_queue: u16,
    /// What is logged, as JSON lines on standard error: off, error, warn or info
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log: LevelFilter,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    serve(context, context.open()?, args)
}

/// Prints where the server is, then serves until it is told to stop.
pub fn serve(context: &Context, workspace: Workspace, args: Args) -> Result<()> {
    let options = ServerOptions {
        host: args.host,
        port: args.port,
        tls: args.tls_cert.zip(args.tls_key).map(|(certificate, key)| Tls { certificate, key }),
        behind_tls_proxy: args.behind_tls_proxy,
        origins: args.allow_origin,
        model_queue: args.model_queue.into(),
        ..ServerOptions::default()
    };
    if !options.host.is_loopback() && options.tls.is_none() && !options.behind_tls_proxy {
        eprintln!("warning: without --tls-cert, passwords and tokens cross the network unencrypted");
    }
    grade::refit_if_lost(&workspace, &context.actor());
    let language = workspace.language();
    let server = Server::bind(workspace, options)?;
    context.print(&json!({ "url": server.url, "sign_in_link": server.sign_in_link }), |_| {
        let serving =
            format!("{} {}", language.pick("服务已启动（Ctrl-C 停止）：", "Serving (Ctrl-C stops) at"), server.url);
        let first = language.pick("管理员登录链接（仅可用一次）：", "Sign in as admin, once, at");
        server.sign_in_link.iter().fold(serving, |text, link| format!("{text}\n{first} {link}"))
    })?;
    log_to_standard_error(args.log);
    Ok(server.run()?)
}

/// As JSON lines. Libraries log only their warnings and errors.
pub fn log_to_standard_error(level: LevelFilter) {
    let ours = Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("tailboard", level);
    // The MCP library's warnings quote the requests, which hold users' text.
    let ours = ours.with_target("rmcp", LevelFilter::OFF);
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_writer(io::stderr);
    tracing_subscriber::registry().with(lines).with(ours).init();
}
