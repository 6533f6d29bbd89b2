//! Downloads, from a loopback server.

use std::{
    fs,
    io::{Cursor, Write},
    path::PathBuf,
    thread,
};

use bench_core::{Result, data::Cache};
use sha2::{Digest, Sha256};
use tar::EntryType;
use tempfile::{TempDir, tempdir};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{
    openml_server::{Server, response},
    support::{assert_fails, gzip},
};

const DATA: &[u8] = b"x,y\n1,2\n";

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02X}")).collect()
}

fn serve(body: &[u8]) -> Server {
    let response = response(200, body);
    Server::start(move |_, _| response.clone())
}

#[test]
fn many_askers_share_one_download() {
    let (server, folder) = (serve(DATA), tempdir().unwrap());
    let (cache, url) = (Cache::at(folder.path()), format!("{}/a/data.csv?raw=1", server.url));
    let download = |cache: &Cache| cache.download(&url, &sha256(DATA));
    assert_fails(download(&cache.clone().offline(true)), &["offline", "data.csv"]);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(fs::read(download(&cache).unwrap()).unwrap(), DATA));
        }
    });
    let path = download(&cache.clone().offline(true)).unwrap();
    assert!(path.ends_with("data.csv"));
    assert_eq!(server.requests(), 1);

    fs::write(&path, "changed").unwrap();
    assert_eq!(fs::read(download(&cache).unwrap()).unwrap(), DATA);
}

#[test]
fn a_broken_transfer_is_tried_again_and_never_kept() {
    let mut failures = 0..4;
    let server = Server::start(move |_, _| {
        let mut response = response(200, DATA);
        response.truncate(response.len() - failures.next().map_or(0, |_| 3));
        response
    });
    let folder = tempdir().unwrap();
    let download = || Cache::at(folder.path()).download(&server.url, &sha256(DATA));
    assert_fails(download(), &["broke off"]);
    assert_eq!(fs::read(download().unwrap()).unwrap(), DATA);
    assert_eq!(server.requests(), 5);
}

#[test]
fn a_wrong_file_is_refused_and_no_secret_is_shown() {
    let (server, folder) = (serve(b"other"), tempdir().unwrap());
    let cache = Cache::at(folder.path());
    let url = format!("{}/a.csv?token=secret", server.url.replace("//", "//me:secret@"));
    let message = format!("{:#}", cache.download(&url, &sha256(DATA)).unwrap_err());
    assert!(message.contains(&sha256(b"other").to_lowercase()), "{message}");
    assert!(!message.contains("secret"), "{message}");
    assert_fails(cache.clone().offline(true).download(&url, &sha256(DATA)), &["offline"]);
    assert_fails(cache.download(&url, "../abc"), &["64 hexadecimal digits"]);
}

fn unpack(archive: &[u8], folder: &TempDir) -> Result<PathBuf> {
    Cache::at(folder.path()).download_archive(&serve(archive).url, &sha256(archive))
}

fn zip(name: &str) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    writer.start_file(name, options).unwrap();
    writer.write_all(DATA).unwrap();
    writer.finish().unwrap().into_inner()
}

/// Without its end, and built by hand, because `tar::Builder` refuses unsafe names.
fn tar(name: &str, kind: EntryType, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    [header.as_bytes(), DATA, &[0; 512][DATA.len()..]].concat()
}

#[test]
fn archives_unpack() {
    let (plain, folder) = (tar("./set/a.csv", EntryType::Regular, 8), tempdir().unwrap());
    for archive in [zip("set/a.csv"), zip("set\\a.csv"), gzip(&plain), plain] {
        assert_eq!(fs::read(unpack(&archive, &folder).unwrap().join("set/a.csv")).unwrap(), DATA);
    }
}

#[test]
fn archives_stay_inside_their_folder_and_their_limits() {
    let folder = tempdir().unwrap();
    let outside = folder.path().join("escaped");
    let bomb = [gzip(&tar("a", EntryType::Regular, 1 << 32)), gzip(&[0; 1 << 20]).repeat(200)];
    for (archive, cause) in [
        (zip("../../escaped"), "leads out"),
        (tar("../../escaped", EntryType::Regular, 8), "leads out"),
        (tar(outside.to_str().unwrap(), EntryType::Regular, 8), "leads out"),
        (tar("link", EntryType::Symlink, 0), "a link"),
        (tar("a", EntryType::Regular, 9000), "cut short"),
        (tar("a", EntryType::Regular, 1 << 40), "limit"),
        (bomb.concat(), "limit of 250 times"),
        (DATA.to_vec(), "no intact zip"),
    ] {
        // The second attempt must not take the remains of the first for a result.
        for _ in 0..2 {
            assert_fails(unpack(&archive, &folder), &[cause]);
        }
        assert!(!outside.exists());
    }
}
