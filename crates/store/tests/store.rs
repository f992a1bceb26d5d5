use secateur_core::transcript::{Content, Header, Message, Part, PartId, Source};
use secateur_store::{Error, Origin, SessionRow, Store};
use tempfile::TempDir;

fn message(text: &str) -> Message {
    Message {
        header: Header { alias: "msg".into(), ..Header::default() },
        parts: vec![Part::new(0, Content::Text(Source::Output, text.into()))],
    }
}

fn session(store: &Store, alias: &str, texts: &[&str]) -> SessionRow {
    let row = store.ensure_session(Origin { alias, directory: "/p", parent: None }).unwrap();
    let writer = store.write(row.id, row.revision).unwrap();
    for (number, text) in (0..).zip(texts) {
        writer.put_messages(&[(number, &message(text))]).unwrap();
    }
    SessionRow { revision: writer.commit().unwrap(), ..row }
}

fn fresh() -> (TempDir, Store) {
    let home = TempDir::new().unwrap();
    let store = Store::open(&home.path().join("data")).unwrap();
    (home, store)
}

#[test]
fn search_finds_paths_identifiers_and_cjk() {
    let (_home, store) = fresh();
    let texts = [
        r"opened C:\repo\src\auth\token_store.rs",
        "const cache = parseHTTPResponse(maxRetryCount)",
        "缓存在五分钟后过期，请重新发送请求",
        "設定ファイルを読み込めません",
        "the store keeps a token for each café",
    ];
    let row = session(&store, "a", &texts);
    session(&store, "other", &["parseHTTPResponse elsewhere"]);
    let found =
        |query: &str| store.search(row.id, query, 9, |_| true).unwrap().iter().map(|id| id.message).collect::<Vec<_>>();
    for (query, number) in [
        ("src/auth/token_store.rs", 0),
        ("token_store", 0),
        ("parseHTTPResponse", 1),
        ("parsehttpresponse", 1),
        ("max_retry_count", 1),
        ("retry", 1),
        ("过期", 2),
        ("缓存什么时候过期", 2),
        ("ファイル", 3),
        ("CAFE", 4),
        ("café nowhere", 4),
    ] {
        assert_eq!(found(query), [number], "{query}");
    }
    for query in ["", "\"", "NEAR(a b", "* OR", "words:", "\0", "- ^ {}", "\u{301}"] {
        assert!(found(query).len() <= 1, "{query}");
    }
}

#[test]
fn a_blob_is_stored_once_compressed_and_found_by_its_hash() {
    let (home, store) = fresh();
    let long = "the same long line again\n".repeat(40_000);
    let row = session(&store, "a", &[&long, "short", &long]);
    let part = store.part(row.id, PartId { message: 2, ordinal: 0 }).unwrap().unwrap();
    assert_eq!(part.content.body(), long);
    assert_eq!(store.parts_by_hash(row.id, &part.hash[..9]).unwrap().len(), 1);
    assert!(store.parts_by_hash(session(&store, "b", &[]).id, &part.hash).unwrap().is_empty());
    drop(store);
    assert!(std::fs::metadata(home.path().join("data/secateur.db")).unwrap().len() < 200_000);
}

#[test]
fn a_writer_that_has_been_overtaken_is_refused() {
    let (_home, store) = fresh();
    let row = session(&store, "a", &["one"]);
    assert!(matches!(store.write(row.id, row.revision - 1), Err(Error::Conflict)));
    store.write(row.id, row.revision).unwrap().put_messages(&[(1, &message("never committed"))]).unwrap();
    assert_eq!((store.aliases(row.id).unwrap().len(), store.revision(row.id).unwrap()), (1, Some(row.revision)));
}

#[test]
fn a_newer_store_is_refused_and_left_as_it_is() {
    let (home, store) = fresh();
    drop(store);
    let path = home.path().join("data/secateur.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&path).unwrap();
    assert!(matches!(Store::open(&home.path().join("data")), Err(Error::Newer(_))));
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn engines_that_start_together_all_get_the_store() {
    let home = TempDir::new().unwrap();
    std::thread::scope(|scope| {
        for i in 0..8 {
            let home = home.path();
            scope.spawn(move || session(&Store::open(home).unwrap(), &format!("s{i}"), &["text"]));
        }
    });
    assert_eq!(Store::open(home.path()).unwrap().sessions().unwrap().len(), 8);
}

#[cfg(unix)]
#[test]
fn the_store_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let (home, store) = fresh();
    session(&store, "a", &["secret"]);
    let mode = |path: &str| std::fs::metadata(home.path().join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["data", "data/secateur.db", "data/secateur.db-wal"].map(mode), [0o700, 0o600, 0o600]);
}
