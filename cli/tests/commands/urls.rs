//! Archives at URLs, on servers that behave and on those that do not.

use std::fmt::Write;
use std::net::TcpListener;
use std::path::Path;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::common::Folder;
use crate::server::{Reply, Request, Server};

const SECRET: &str = "s3cret";
/// The most that opening fetches, from both ends of a file.
const ENDS_LEN: usize = 144 << 10;

fn bases(rng: &mut SmallRng, len: usize) -> String {
    (0..len).map(|_| ['A', 'C', 'G', 'T'][rng.random_range(0..4)]).collect()
}

fn fasta(contigs: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for (contig, number) in contigs.into_iter().zip(1..) {
        writeln!(text, ">chr{number}").unwrap();
        for line in contig.as_bytes().chunks(60) {
            writeln!(text, "{}", str::from_utf8(line).unwrap()).unwrap();
        }
    }
    text
}

/// A folder with `g.fa` and `g.apz`, of `count` contigs with `len` bases.
fn genome(count: usize, len: usize, options: &str) -> Folder {
    let (folder, mut rng) = (Folder::new(), SmallRng::seed_from_u64(1));
    folder.write("g.fa", fasta((0..count).map(|_| bases(&mut rng, len))));
    folder.ok(&format!("apexz compress g.fa -o g.apz {options}"));
    folder
}

/// Its archive takes several requests.
fn small_genome() -> Folder {
    genome(2, 1 << 20, "")
}

fn ranged(request: &Request, path: &Path) -> Reply {
    Reply::file(path, request.range())
}

/// Holds `apexz COMMAND` against the same on the local file, with `@` for the folder. Returns the
/// number of requests, and their bytes.
#[track_caller]
fn same(folder: &Folder, server: &Server, command: &str) -> (usize, usize) {
    let local = folder.ok(&format!("apexz {}", command.replace("@/", ""))).out;
    server.take();
    let remote = folder.ok(&format!("apexz {}", command.replace('@', &server.url)));
    assert!(remote.out == local && !local.is_empty(), "{command}");
    let requests = server.take();
    let cost = (requests.len(), requests.iter().map(|request| request.answered).sum());
    println!("{command}: {cost:?}");
    cost
}

#[test]
fn every_container_is_read_as_a_file_is() {
    let folder = small_genome();
    let server = Server::new(folder.path(""));
    let value =
        |i: u32| (i as f32 / 50.0).sin() + (i.wrapping_mul(2_654_435_761) >> 24) as f32 / 99.0;
    folder.write("v", Vec::from_iter((0..1 << 20).flat_map(|i| value(i).to_le_bytes())));
    let compress = "apexz compress v --abs 0.01 --dims 64x128x128";
    folder
        .ok(&format!("apexz compress g.fa -o g.aet && {compress} -o v.fsz && {compress} -o v.apz"));

    for file in ["g.apz", "g.aet", "v.apz", "v.fsz"] {
        let size = folder.read(file).len();
        assert!(same(&folder, &server, &format!("info @/{file}")).0 <= 3);
        same(&folder, &server, &format!("get @/{file} --bytes 1M:100 4:8 500K:300K"));
        for threads in [1, 4] {
            let (requests, bytes) =
                same(&folder, &server, &format!("decompress @/{file} -o - -T {threads}"));
            // With several threads, the count depends on which of them asks first.
            assert!(bytes == size && (requests <= 8 || threads > 1), "{file}");
        }
        let url = format!("{}/{file}", server.url);
        assert_eq!(folder.ok(&format!("apexz verify {url}")).text(), format!("{url}: ok\n"));
    }
    for file in ["g.apz", "g.aet"] {
        same(&folder, &server, &format!("get @/{file} chr2:500,000-500,100 chr1 -i"));
        same(&folder, &server, &format!("info @/{file} --sequences"));
    }
    for file in ["v.apz", "v.fsz"] {
        let (requests, bytes) = same(&folder, &server, &format!("get @/{file} --slice 40,3:9"));
        assert!(requests <= 5 && bytes < ENDS_LEN + folder.read(file).len() / 3);
        assert!(same(&folder, &server, &format!("get @/{file} --slice :,70,70")).0 <= 8);
    }
}

#[test]
fn outputs_are_named_after_the_url() {
    let folder = Folder::with("text");
    folder.ok("mkdir www && apexz compress in -o 'www/my%20x.apz' && : > www/empty && rm in");
    let url = Server::new(folder.path("www")).url;
    folder.ok(&format!("apexz decompress '{url}/a/my x.apz?b=c/d'"));
    folder.ok(&format!("apexz decompress '{url}/my x.apz' --member in"));
    assert!(folder.read("my x") == b"text" && folder.read("in") == b"text");
    folder.fails(&format!("apexz -d '{url}/my x.apz'"), 2, "my x exists");
    assert_eq!(folder.ok(&format!("apexz -dc '{url}/my x.apz'")).text(), "text");
    folder.fails(&format!("apexz info {url}/empty"), 1, "the file is empty");
}

#[test]
fn a_region_of_a_genome_takes_at_most_four_requests() {
    // Small blocks give the first the index of a large genome. The second has long names for a
    // sequence index that is too long for the end of the file to hold it.
    let (chromosomes, scaffolds) =
        (genome(3, 6 << 20, "--block-size 4K"), genome(400, 33 << 10, ""));
    let text = String::from_utf8(scaffolds.read("g.fa")).unwrap();
    scaffolds.write("g.fa", text.replace(">chr", &format!(">{}", "x".repeat(600))));
    scaffolds.ok("apexz compress g.fa -f -o g.apz");
    for (folder, name) in [(&chromosomes, "chr"), (&scaffolds, &"x".repeat(600))] {
        let server = Server::new(folder.path(""));
        for region in ["1:1-100", "2:20,000-30,000", "3:33,000-33,100"] {
            let (requests, bytes) = same(folder, &server, &format!("get @/g.apz {name}{region}"));
            assert!(requests <= 4 && bytes < 500 << 10);
        }
    }

    let (server, mut rng) = (Server::new(chromosomes.path("")), SmallRng::seed_from_u64(2));
    let row = |start: usize| format!("chr{}\t{start}\t{}\n", 1 + start % 3, start + 200);
    chromosomes
        .write("bed", String::from_iter((0..2000).map(|_| row(rng.random_range(0..6_000_000)))));
    assert!(same(&chromosomes, &server, "get @/g.apz --bed bed").0 <= 8);
}

#[test]
fn a_region_of_a_cohort_leaves_the_pool_alone() {
    let (folder, mut rng) = (Folder::new(), SmallRng::seed_from_u64(3));
    let mut contig = bases(&mut rng, 8 << 20);
    for name in ["a", "b", "c"] {
        folder.write(name, fasta([contig.clone()]));
        for _ in 0..20_000 {
            let at = rng.random_range(0..contig.len());
            contig.replace_range(at..=at, "A");
        }
    }
    folder.ok("apexz compress a b c -o c.apz");
    let (server, size) = (Server::new(folder.path("")), folder.read("c.apz").len());
    assert!((2 << 20..3 << 20).contains(&size));
    // The pool has two bits for each base of the first member: 2 MiB.
    for words in ["--member c chr1:5,000,000-5,001,000", "chr1:3,000,000-3,100,000"] {
        let (requests, bytes) = same(&folder, &server, &format!("get @/c.apz {words}"));
        assert!(requests <= 7 && bytes < ENDS_LEN + (128 << 10));
    }
    same(&folder, &server, "get @/c.apz --member b");
    same(&folder, &server, "info @/c.apz --members");
    let (requests, bytes) = same(&folder, &server, "decompress @/c.apz -o -");
    assert!(requests <= 6 && bytes == size);
    folder.ok(&format!("apexz decompress {}/c.apz -o out/ && cmp out/c c", server.url));
}

#[test]
fn reads_are_found_by_name() {
    let (folder, mut rng) = (Folder::new(), SmallRng::seed_from_u64(4));
    let read = |i| format!("@r{i}\n{}\n+\n{}\n", bases(&mut rng, 60), "F".repeat(60));
    folder.write("r.fq", String::from_iter((0..100_000).map(read)));
    folder.write("names", String::from_iter((0..1000).map(|i| format!("r{}\n", i * 97))));
    folder.ok("apexz compress r.fq -o r.apz");
    let server = Server::new(folder.path(""));
    let (requests, bytes) = same(&folder, &server, "get @/r.apz r54321");
    assert!(requests <= 5 && bytes < folder.read("r.apz").len() / 3);
    assert!(same(&folder, &server, "get @/r.apz -r names").0 <= 8);
}

#[test]
fn headers_follow_a_redirect_only_within_their_server() {
    let folder = small_genome();
    let other = Server::new(folder.path(""));
    let target = format!("{}/g.apz?sig={SECRET}", other.url);
    let first = Server::with(folder.path(""), move |request, _| match &request.target[..] {
        _ if request.header("authorization").is_none() => Reply::status(401),
        "/a/b/g.apz" => Reply::redirect("../moved"),
        "/a/moved" => Reply::redirect(&target),
        _ => Reply::redirect("/loop"),
    });
    let url = format!("{}/a/b/g.apz", first.url);
    folder.fails(&format!("apexz info {url}"), 2, "answered 401 Unauthorized");
    folder.write("headers", "\u{feff}X-Key: 1\r\n\r\nAuthorization:Bearer 2\r\n");
    for (words, login) in [
        (format!("{url} -H 'Authorization: Bearer 2' -H 'X-Key: 1'"), "Bearer 2"),
        (format!("{url} -H @headers"), "Bearer 2"),
        (format!("{} -H X-Key:1", url.replace("//", "//me:p%40ss@")), "Basic bWU6cEBzcw=="),
    ] {
        first.take();
        folder.ok(&format!("apexz get {words} chr2:1-100"));
        let secrets =
            |it: &Request| ["authorization", "x-key"].map(|name| it.header(name).map(String::from));
        let sent = [login, "1"].map(|value| Some(value.to_owned()));
        // The redirects are followed once, and not for each request.
        assert_eq!(Vec::from_iter(first.take().iter().map(secrets)), [sent.clone(), sent]);
        assert_eq!(Vec::from_iter(other.take().iter().flat_map(secrets)), [const { None }; 6]);
    }
    folder.fails(
        &format!("apexz info {}/loop -H @headers", first.url),
        2,
        "more than 10 redirects",
    );
}

#[test]
fn an_expired_redirect_is_asked_for_again() {
    let folder = small_genome();
    let server =
        Server::with(folder.path(""), |request, path| match request.target.split_once('?') {
            None => Reply::redirect(format!("?{}", request.number + 1)),
            Some((_, valid_for)) if valid_for == request.number.to_string() => {
                ranged(request, path)
            }
            Some(_) => Reply::status(403),
        });
    same(&folder, &server, "get @/g.apz chr2:1-100");
}

#[test]
fn a_server_that_ignores_ranges_is_read_as_a_pipe() {
    let folder = small_genome();
    folder.ok("apexz compress g.fa -o g.aet && echo text | apexz > small.apz");
    let server = Server::with(folder.path(""), |_, path| Reply::file(path, None));
    for command in ["get @/g.apz chr2:1-100", "get @/g.aet chr2:1-100", "decompress @/g.apz -o -"] {
        assert_eq!(same(&folder, &server, command).0, 2);
    }
    assert!(folder.ok(&format!("apexz info {}/g.apz", server.url)).err.contains("ignores range"));
    assert_eq!(folder.ok(&format!("apexz info {}/small.apz", server.url)).err, "");

    let cut = Server::with(folder.path(""), |_, path| Reply::file(path, None).cut_after(300_000));
    let ran = folder.sh(&format!("apexz decompress {}/g.apz -o out", cut.url));
    assert!(ran.status == 2 && ran.err.contains("broke off") && !folder.path("out").exists());
}

#[test]
fn a_web_page_is_named_as_such() {
    let folder = Folder::with("text");
    folder.write("short", "\n<!DOCTYPE html>");
    folder.write("long", "<html>".repeat(20_000));
    let server = Server::with(folder.path(""), |_, path| {
        Reply::file(path, None).with("Content-Type", "text/html; charset=utf-8")
    });
    for page in ["short", "long"] {
        folder.fails(&format!("apexz info {}/{page}", server.url), 2, "sent a web page");
    }
    same(&folder, &server, "info @/in.aet");
}

#[test]
fn passing_faults_are_tried_again() {
    let folder = small_genome();
    let rules: [fn(&Request, &Path) -> Reply; 5] = [
        |_, _| Reply::status(503).with("Retry-After", "0"),
        |_, _| Reply::status(429),
        |request, path| ranged(request, path).cut_after(0),
        |request, path| ranged(request, path).cut_after(5000),
        |request, path| ranged(request, path).stalled_after(5000),
    ];
    for rule in rules {
        let server = Server::with(folder.path(""), move |request, path| match request.number {
            0 | 2 => rule(request, path),
            _ => ranged(request, path),
        });
        same(&folder, &server, "get @/g.apz chr2:1-100 --timeout 1");
    }
    // No answer is long enough, so each must go on from the last.
    let cut = Server::with(folder.path(""), |request, path| match request.number {
        0 => ranged(request, path),
        _ => ranged(request, path).cut_after(40_000),
    });
    same(&folder, &cut, "get @/g.apz chr2:1-100");
    let capped = Server::with(folder.path(""), |request, path| {
        Reply::file(path, request.range().map(|(first, last)| (first, last.min(first + 9999))))
    });
    same(&folder, &capped, "decompress @/g.apz -o - --retries 0");
}

#[test]
fn lasting_faults_end_the_command_and_are_not_taken_for_damage() {
    let folder = small_genome();
    folder.ok("apexz compress g.fa -o g.aet");
    type Rule = fn(&Request, &Path) -> Reply;
    let rules: [(Rule, &str); 8] = [
        (|_, _| Reply::status(500), "answered 500 Internal Server Error, after 2 tries"),
        (|_, _| Reply::status(404), "answered 404 Not Found\n"),
        (|request, path| ranged(request, path).stalled_after(0), "sent nothing for 0.5 s"),
        (|request, path| ranged(request, path).with("ETag", "\"2\""), "the file has changed"),
        (|request, path| ranged(request, &path.with_extension("fa")), "the file has changed"),
        (
            |request, path| ranged(request, path).with("Content-Encoding", "gzip"),
            "Content-Encoding",
        ),
        (|_, path| Reply::file(path, None), "did not send the range"),
        (|_, path| Reply::file(path, Some((1, 99))), "did not send the range"),
    ];
    for (rule, cause) in rules {
        // Both ends of the file are sound, so it opens.
        let server = Server::with(folder.path(""), move |request, path| match request.range() {
            Some((1..=400_000, _)) => rule(request, path),
            _ => ranged(request, path).with("ETag", "\"1\""),
        });
        for words in [
            "get @/g.apz chr2:1-100",
            "decompress @/g.apz --salvage",
            "decompress @/g.aet --salvage",
        ] {
            let words = words.replace('@', &server.url);
            let timeout = if cause.contains("0.5 s") { "--timeout 0.5" } else { "" };
            folder.fails(&format!("apexz {words} -o out --retries 1 {timeout}"), 2, cause);
            assert!(server.take().len() <= 12, "{words}");
        }
    }
}

#[test]
fn damage_is_found_and_salvaged() {
    let folder = small_genome();
    let (mut bytes, server) = (folder.read("g.apz"), Server::new(folder.path("")));
    bytes[200_000] ^= 1;
    folder.write("g.apz", bytes);
    for command in ["verify @g.apz", "decompress @g.apz --salvage -o -"] {
        let url = format!("{}/", server.url);
        let [local, remote] =
            ["", &url].map(|at| folder.sh(&format!("apexz {}", command.replace('@', at))));
        assert!(remote.status == 1 && remote.out == local.out);
        assert_eq!(remote.err.replace(&url, ""), local.err);
    }
}

#[test]
fn messages_hide_secrets() {
    let folder = Folder::with("text");
    folder.ok("printf '>a\\nACGT\\n' | apexz compress - -o g.apz");
    let server = Server::with(folder.path(""), |request, path| match &request.target[..] {
        "/moved" => Reply::redirect(format!("/none?sig={SECRET}")),
        "/ftp" => Reply::redirect(format!("ftp://me:{SECRET}@127.0.0.1/")),
        _ => ranged(request, path),
    });
    let url = &server.url;
    let secret =
        |name| format!("'{}/{name}?sig={SECRET}'", url.replace("//", &format!("//me:{SECRET}@")));
    let shown = folder.ok(&format!("apexz verify {}", secret("in.aet"))).ok();
    assert_eq!(shown, format!("{url}/in.aet: ok\n"));
    for (words, status, cause) in [
        (format!("info {}", secret("none")), 2, "/none: cannot read: 127.0.0.1"),
        (format!("info {}", secret("in")), 1, "/in: not an .aet"),
        (format!("info {url}/moved"), 2, "404"),
        (format!("info {url}/ftp"), 2, "redirects to no http or https URL"),
        (format!("info {}", url.replace("//", &format!("//me:{SECRET}/@"))), 2, "malformed"),
        (format!("info s3://me:{SECRET}@bucket/in"), 2, "must start with http"),
        (format!("info in.aet {}", secret("in")), 2, "unexpected argument"),
        (format!("info in.aet 'http://me:{SECRET} x@127.0.0.1/'"), 2, "unexpected argument"),
        (format!("get g.apz {}", secret("in")), 2, "no sequence is named"),
        (format!("compress {}", secret("in")), 2, "take a URL, for the archive"),
        (format!("decompress in.aet -o {}", secret("out")), 2, "a URL can only be read"),
        (format!("info {url}/in.aet -H 'Bearer {SECRET}'"), 2, "expected NAME: VALUE"),
        (format!("info {url}/in.aet -H 'Basic {SECRET}:x'"), 2, "must be one word"),
        (format!("info {url}/in.aet -H 'Key: {SECRET}\nx'"), 2, "control character"),
        (format!("get {url}/in.aet -H Key: {SECRET}"), 2, "has no value"),
    ] {
        let ran = folder.fails(&format!("apexz {words}"), status, cause);
        assert!(!ran.err.contains(SECRET), "{}", ran.err);
    }
}

#[test]
fn the_proxy_is_that_of_the_scheme() {
    let folder = Folder::with("text");
    let (server, proxy) = (Server::new(folder.path("")), Server::new(folder.path("")));
    let (url, login) = (format!("{}/in.aet", server.url), proxy.url.replace("//", "//me:p%40ss@"));
    for (variables, is_proxied) in [
        (format!("http_proxy={login}"), true),
        (format!("HTTP_PROXY={login} no_proxy=localhost"), true),
        (format!("all_proxy={login}"), true),
        (format!("https_proxy={login}"), false),
        (format!("http_proxy={login} NO_PROXY=localhost,127.0.0.0/8"), false),
    ] {
        folder.ok(&format!("{variables} apexz info {url}"));
        let seen = proxy.take();
        assert_eq!((seen.len(), server.take().len()), (is_proxied.into(), (!is_proxied).into()));
        assert!(seen.iter().all(|it| it.target == url));
        assert!(
            seen.iter().all(|it| it.header("proxy-authorization") == Some("Basic bWU6cEBzcw=="))
        );
    }
    // It takes connections, and never answers.
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let mute = mute.local_addr().unwrap();
    for (scheme, cause) in [("http", "by the proxy"), ("what", "http_proxy is not a proxy's URL")] {
        let script = format!(
            "http_proxy={scheme}://me:{SECRET}@{mute} apexz info {url} --retries 0 --timeout 0.1"
        );
        assert!(!folder.fails(&script, 2, cause).err.contains(SECRET));
    }
}
