use std::fs;

use ndgrad::Array;
use ndgrad::io::safetensors::Writer;
use ndgrad::io::{check_writable, npy};

use super::{Folder, assert_fails};

fn array() -> Array<u8> {
    Array::from_vec(vec![1, 2], [2])
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    let path = folder.write("model", "old");
    let twice = Writer::new().tensor("a", &array()).tensor("a", &array()).save(&path);
    assert_fails(twice, &["model: ", "\"a\" appears twice"]);
    assert_fails(Writer::new().tensor("__metadata__", &array()).save(&path), &["reserves"]);
    assert_eq!(fs::read(path).unwrap(), b"old");
    assert_eq!(folder.names(), ["model"]);
}

#[test]
fn checking_a_path_changes_nothing() {
    let folder = Folder::new();
    check_writable(folder.path("new")).unwrap();
    check_writable(folder.write("model", "old")).unwrap();
    assert_eq!(fs::read(folder.path("model")).unwrap(), b"old");
    assert_eq!(folder.names(), ["model"]);
}

#[test]
fn the_check_refuses_what_a_save_would() {
    let folder = Folder::new();
    let locked = folder.write("locked", "old");
    let mut permissions = fs::metadata(&locked).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&locked, permissions).unwrap();
    let cases = [
        (folder.path("absent/model"), "folder does not exist"),
        (folder.path("absent/"), "not a file"),
        (folder.0.clone(), "not a file"),
        ("".into(), "not a file"),
        (folder.path("locked/model"), "cannot save"),
        (folder.path(&"n".repeat(5000)), "cannot save"),
        (locked, "read-only"),
    ];
    for (path, cause) in cases {
        assert_fails(check_writable(&path), &[cause]);
        assert_fails(npy::save(&path, &array()), &[cause]);
    }
    assert_eq!(folder.names(), ["locked"]);
}

#[cfg(unix)]
#[test]
fn a_save_replaces_the_file_behind_a_link_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let (target, link) = (folder.write("runs/model", "old"), folder.path("latest"));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    symlink("runs/model", &link).unwrap();
    let old = fs::File::open(&target).unwrap();
    npy::save(&link, &array()).unwrap();

    assert!(link.is_symlink());
    assert_eq!(npy::load::<u8>(&target).unwrap().to_vec(), [1, 2]);
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o600);
    // The old file was never written to, so no moment existed at which a kill would have hurt it.
    assert_eq!(std::io::read_to_string(old).unwrap(), "old");
}
