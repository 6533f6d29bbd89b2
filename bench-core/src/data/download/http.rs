//! One HTTP download into one file.

use std::{
    fs::File,
    io::{self, Read},
    net::IpAddr,
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use ureq::{Agent, http::Uri, tls::TlsConfig};

use super::{MAX_DISK_BYTES, progress};
use crate::{Result, model::escape_controls};

const ATTEMPTS: usize = 3;
const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));

/// Replaces `path` with the content at `url`, and starts again if the transfer breaks off.
pub(super) fn get(url: &str, path: &Path, name: &str) -> Result<()> {
    let uri: Uri = url.parse().context("it is not a valid URL")?;
    let agent = agent(&uri);
    let mut attempt = 1;
    loop {
        let mut response = agent.get(&uri).call()?;
        let (status, size) = (response.status(), response.body().content_length());
        let body = response.body_mut().as_reader();
        if status != 200 {
            // A refusal often repeats the token that it refuses.
            ensure!(super::without_secrets(url) == url, "the server answered {status}");
            let mut start = Vec::new();
            _ = body.take(400).read_to_end(&mut start);
            let words: Vec<_> =
                start.split(u8::is_ascii_whitespace).filter(|w| !w.is_empty()).collect();
            let reply = words.join(&b' ');
            bail!(
                "the server answered {status}: {}",
                escape_controls(&String::from_utf8_lossy(&reply))
            );
        }
        let too_large = || format!("it is larger than the limit of {}", ByteSize(MAX_DISK_BYTES));
        ensure!(size.unwrap_or(0) < MAX_DISK_BYTES, too_large());
        let mut file = File::create(path)?;
        let mut body = progress::bar(name, size).wrap_read(body.take(MAX_DISK_BYTES));
        match io::copy(&mut body, &mut file) {
            Ok(MAX_DISK_BYTES) => bail!(too_large()),
            Ok(_) => return Ok(file.sync_all()?),
            Err(error) if attempt < ATTEMPTS && error.kind() != io::ErrorKind::StorageFull => {
                tracing::warn!("the download of {name} broke off, and starts again: {error}");
                attempt += 1;
            }
            Err(error) => return Err(error).context("the transfer broke off"),
        }
    }
}

fn agent(uri: &Uri) -> Agent {
    #[expect(deprecated, reason = "the other provider adds a large C library to every build")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build())
        .user_agent(concat!("bench-core/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .timeout_connect(PATIENCE)
        .timeout_per_read(PATIENCE);
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    if is_local { config.proxy(None) } else { config }.build().new_agent()
}
