//! Files that are fetched once into the user's cache folder.

mod archive;
mod checksum;
mod http;
mod progress;

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use bytesize::GIB;

pub(super) use checksum::Checksum;

use crate::{Result, model::stable_hash, os};

/// The most that one download, or one unpacked archive, puts on the disk.
const MAX_DISK_BYTES: u64 = 256 * GIB;

/// The path of the file at `url`, which is fetched unless the cache has it, and must have this
/// SHA-256.
///
/// ```no_run
/// # use bench_core::data::{Table, download};
/// # let (url, sha256) = ("", "");
/// let table = Table::read(download(url, sha256)?)?;
/// # Ok::<(), bench_core::Error>(())
/// ```
pub fn download(url: &str, sha256: &str) -> Result<PathBuf> {
    Cache::from_env()?.download(url, sha256)
}

/// As [`download`] for a zip, tar or gzipped tar archive, but gives the folder that it was unpacked
/// into.
pub fn download_archive(url: &str, sha256: &str) -> Result<PathBuf> {
    Cache::from_env()?.download_archive(url, sha256)
}

/// A folder of downloads, which any number of processes can share.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    offline: bool,
}

impl Cache {
    /// The folder that `BENCH_CACHE` names, or else `bench-core` in the user's cache folder. It is
    /// offline if `BENCH_OFFLINE` is set to anything but `0`, `false`, `no` or `off`.
    pub fn from_env() -> Result<Self> {
        let folder = (variable("BENCH_CACHE").map(PathBuf::from))
            .or_else(|| Some(dirs::cache_dir()?.join("bench-core")))
            .context("this user has no cache folder; set BENCH_CACHE")?;
        let is_no = |value: OsString| {
            ["0", "false", "no", "off"].iter().any(|no| value.eq_ignore_ascii_case(no))
        };
        Ok(Self::at(folder).offline(!variable("BENCH_OFFLINE").is_none_or(is_no)))
    }

    /// A cache in this folder, whatever the variables say.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), offline: false }
    }

    /// Whether a file that the cache lacks is an error, and is not fetched.
    #[must_use]
    pub fn offline(self, offline: bool) -> Self {
        Self { offline, ..self }
    }

    /// [`download`] with this cache.
    pub fn download(&self, url: &str, sha256: &str) -> Result<PathBuf> {
        let entry = entry(sha256)?.join(file_name(url));
        self.fetch(url, &entry, |path| Checksum::Sha256(sha256).verify(path))
    }

    /// [`download_archive`] with this cache.
    pub fn download_archive(&self, url: &str, sha256: &str) -> Result<PathBuf> {
        let folder = self.folder.join(entry(sha256)?).with_extension("unpacked");
        if !folder.exists() {
            let archive = self.download(url, sha256)?;
            create_once(&folder, || folder.exists(), |partial| archive::unpack(&archive, partial))
                .with_context(|| format!("cannot unpack {}", archive.display()))?;
        }
        Ok(folder)
    }

    /// The path of `entry`, which is fetched from `url` unless it is there and passes `check`.
    pub(super) fn fetch(
        &self,
        url: &str,
        entry: &Path,
        check: impl Fn(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let path = self.folder.join(entry);
        // Checking is slow, so it is repeated only when the file's size or time has changed.
        let record = beside(&path, ".checked");
        let stamp =
            || fs::metadata(&path).and_then(|at| Ok(format!("{} {:?}", at.len(), at.modified()?)));
        let note = || _ = stamp().and_then(|stamp| fs::write(&record, stamp));
        let is_ready = || {
            stamp().is_ok_and(|stamp| {
                fs::read_to_string(&record).is_ok_and(|checked| checked == stamp)
                    || check(&path).inspect(|()| note()).is_ok()
            })
        };
        let fetch = || {
            ensure!(
                !self.offline,
                "the cache is offline and has no intact copy; unset BENCH_OFFLINE, or put the file \
                 at {}",
                path.display()
            );
            create_once(&path, is_ready, |partial| {
                tracing::info!("downloading {}", without_secrets(url));
                http::get(url, partial, &file_name(url))?;
                check(partial)
            })?;
            note();
            Ok(())
        };
        if !is_ready() {
            fetch().with_context(|| format!("cannot download {}", without_secrets(url)))?;
        }
        Ok(path)
    }
}

pub(super) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn entry(sha256: &str) -> Result<PathBuf> {
    ensure!(
        sha256.len() == 64 && sha256.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "{sha256:?} is no SHA-256; give the 64 hexadecimal digits that `sha256sum` prints"
    );
    Ok(Path::new("sha256").join(sha256.to_ascii_lowercase()))
}

/// Lets one process at a time `create` what belongs at `path`, under another name until it is whole.
fn create_once(
    path: &Path,
    is_ready: impl Fn() -> bool,
    create: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let lock = (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| File::create(beside(path, ".lock")))
        .with_context(|| format!("cannot write {}; set BENCH_CACHE", path.display()))?;
    lock.lock()?;
    if is_ready() {
        return Ok(());
    }
    // The lock may not reach other hosts that share the folder.
    let host = stable_hash([os::host_name().unwrap_or_default().as_bytes()]);
    let partial = beside(path, &format!(".{host:x}.partial"));
    let discard = || _ = fs::remove_file(&partial).or_else(|_| fs::remove_dir_all(&partial));
    discard();
    let created = create(&partial).and_then(|()| Ok(fs::rename(&partial, path)?));
    created.inspect_err(|_| discard()).or_else(|error| if is_ready() { Ok(()) } else { Err(error) })
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The URL without its password and query, because messages end up in published tables.
fn without_secrets(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    // What follows a colon is a port, or else a password that holds one of those three signs.
    let is_cut = authority.rsplit_once(':').is_some_and(|(_, end)| {
        !authority.contains('@') && !end.ends_with(']') && end.parse::<u16>().is_err()
    });
    let rest = &rest[if is_cut { rest } else { authority }.rfind('@').map_or(0, |at| at + 1)..];
    format!("{scheme}{}", rest.split(['?', '#']).next().unwrap_or(rest))
}

/// The end of the URL's path, made safe for any file system.
pub(super) fn file_name(url: &str) -> String {
    let url = without_secrets(url);
    let last = url.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let name =
        last.replace(|sign: char| !sign.is_ascii_alphanumeric() && !".-".contains(sign), "_");
    match name[name.len().saturating_sub(100)..].trim_matches('.') {
        "" => "download".into(),
        name => name.into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_url_is_shown_without_its_secrets() {
        for secret in ["", "user:word@", "user:a/b@", "user:a?b#c@", "token@"] {
            let url = format!("https://{secret}host.example:8443/f.csv?key=1");
            assert_eq!(super::without_secrets(&url), "https://host.example:8443/f.csv");
        }
        let plain = "https://host.example/data@2/f.csv";
        assert_eq!(super::without_secrets(plain), plain);
    }
}
