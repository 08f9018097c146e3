//! What `mnist` and `gpt` both promise of their help, their errors and their saves.

use std::fs;
use std::path::Path;

use ndgrad::checkpoint::{self};

use crate::gpt::text;
use crate::mnist::write_digits;
use crate::process::{interrupt, output, refused};
use crate::programs::gpt;
use crate::programs::mnist::common::Stop;
use crate::programs::mnist::flags::Flags;
use crate::{folder, words};

#[test]
fn help_lists_every_flag_within_80_columns() {
    let check = |help: &str, flags: &str| {
        assert!(flags.split(' ').all(|flag| help.contains(&format!("\n  --{flag} "))), "{help}");
        assert!(help.lines().all(|line| line.len() <= 80), "{help}");
    };
    let Err(Stop::Help(help)) = Flags::parse(words("--help")) else { panic!("no help") };
    check(help, "recipe data epochs batch-size lr shift seed save load help");
    let Err(gpt::common::Stop::Help(help)) = gpt::flags::Flags::parse(words("--seed 1 -h")) else {
        panic!("no help")
    };
    check(help, "text steps seed prompt length save load help");
}

#[test]
fn an_interrupted_run_has_saved_its_work() {
    let folder = folder("interrupted");
    write_digits(&folder, 4);
    interrupt(&folder, "mnist --data . --batch-size 4 --epochs 1000000 --save model", "epoch 9:");
    assert!(output(&folder, "mnist --data . --epochs 0 --load model").contains("100.00%"));

    fs::write(folder.join("text"), text()).unwrap();
    interrupt(&folder, "gpt --text text --steps 10 --length 1000000 --save gpt", "step 1/");
    assert_ne!(checkpoint::metadata(folder.join("gpt")).unwrap()["steps"], "0");
}

#[test]
fn a_save_never_replaces_what_is_trained_on() {
    let folder = folder("save_over_input");
    write_digits(&folder, 4);
    fs::write(folder.join("text"), text()).unwrap();
    let runs = [
        ("gpt --text text", "text"),
        ("mnist --data .", "test-labels"),
        ("mnist --data train-images", "train-labels"),
    ];
    for (command, input) in runs {
        let before = fs::read(folder.join(input)).unwrap();
        let spellings = vec![input.to_owned(), format!("../save_over_input/./{input}")];
        #[cfg(unix)]
        let spellings = {
            let [soft, hard] = [".soft", ".hard"].map(|kind| format!("{kind}-{input}"));
            std::os::unix::fs::symlink(input, folder.join(&soft)).unwrap();
            fs::hard_link(folder.join(input), folder.join(&hard)).unwrap();
            [spellings, vec![soft, hard]].concat()
        };
        for save in spellings {
            assert_eq!(
                refused(&folder, &format!("{command} --save {save}"), 2, "would overwrite"),
                ""
            );
        }
        assert_eq!(fs::read(folder.join(input)).unwrap(), before);
    }
}

#[test]
fn an_error_leaves_any_script_as_typed() {
    for (line, status) in
        [("mnist --data", 1), ("gpt --text", 1), ("gpt --load", 1), ("gpt", 2), ("gpt --steps", 2)]
    {
        refused(Path::new("."), &format!("{line} नमस्ते"), status, "नमस्ते");
    }
}
