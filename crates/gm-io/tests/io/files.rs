//! Writing models and results, and the limits on files.

use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use gm_core::testing::random_model;
use gm_core::{Model, Network, NetworkBuilder, conditional_tables, seeded};
use gm_io::*;

use crate::{assert_same_model, dialect, garden};

#[test]
fn random_models_survive_uai() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, name) in (0..45).zip(["m.uai", "m.LG", "m.uai.gz"].iter().cycle()) {
        let (network, path) =
            (Network::from(random_model(&mut seeded(seed))), folder.path().join(name));
        assert_eq!(write_model(&path, &network, Format::of_path(&path).unwrap()).unwrap().len(), 1);
        assert_same_model(read_model(path).unwrap().model(), network.model(), seed);
    }
}

#[test]
fn names_and_auxiliary_variables_survive_both_formats() {
    let mut builder = NetworkBuilder::default();
    builder.variable("a \"b\" \\", ["", "x;}\n", "// é", "property"]).unwrap();
    builder.table("a \"b\" \\", &[], &[0.25; 4]).unwrap();
    for name in ["a_b", "A_B", "a b", "7", "v7", "table", "stable1", "体温", "1e3", "a,%41=/*"] {
        builder.variable(name, ["<5", "lt_5", "1.5", name]).unwrap();
        builder.table(name, &["a \"b\" \\"], &[0.25; 16]).unwrap();
    }
    builder.variable("constant", ["impossible"]).unwrap();
    builder.table("constant", &[], &[1.0]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for network in [garden(), read_model(dialect("fever.xdsl")).unwrap(), builder.build().unwrap()]
    {
        for (name, format) in [("m.uai", Format::Uai), ("m.bif", Format::Bif)] {
            let path = folder.path().join(name);
            write_model(&path, &network, format).unwrap();
            let read = read_model_with_names(&path).unwrap();
            assert_eq!(read.names(), network.names());
            let mut by_child = Model::new(network.model().domains().to_vec()).unwrap();
            conditional_tables(network.model())
                .unwrap()
                .into_iter()
                .for_each(|table| by_child.push(table));
            assert_same_model(read.model(), &by_child, name);
            let plain = read_model(&path).unwrap();
            assert_eq!(
                (plain.variables(), plain.names().is_some()),
                (network.variables(), format == Format::Bif)
            );
        }
    }
}

#[test]
fn a_name_map_never_goes_to_another_model() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.uai");
    write_model(&path, &garden(), Format::Uai).unwrap();
    write_model(&path, &garden().without_names(), Format::Uai).unwrap();
    assert_eq!(read_model_with_names(&path).unwrap().name(1), "1");
    fs::write(&path, "MARKOV 1 2 0").unwrap();
    assert!(read_model(&path).unwrap_err().to_string().contains("m.uai.names: this name map"));
}

#[test]
fn a_failed_write_keeps_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old");
    fs::write(&path, "precious").unwrap();
    let markov = parse_model(b"MARKOV 1 2 1 1 0 2 3 4", Format::Uai).unwrap();
    assert!(write_model(&path, &markov, Format::Bif).unwrap_err().cause().contains("Bayesian"));
    fs::create_dir(folder.path().join("old.names")).unwrap();
    assert!(write_model(&path, &garden(), Format::Uai).is_err());
    drop(ResultWriter::create(&path).unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn results_are_appended_and_survive_a_cut() {
    let (file, network) = (tempfile::NamedTempFile::new().unwrap(), garden());
    let answers = [vec![(0, 1), (2, 3)], vec![(0, 2), (2, 0)]].map(ResultRecord::Mmap);
    let mut writer = ResultWriter::create(&file).unwrap();
    for answer in &answers {
        writer.append(answer).unwrap();
        assert_eq!(&read_result(&file, &network).unwrap(), answer);
    }
    let text = fs::read_to_string(&file).unwrap();
    assert_eq!(text, "MMAP\n2 0 1 2 3\n-BEGIN-\n2 0 2 2 0\n");
    for cut in 14..text.len() - 1 {
        assert_eq!(parse_result(&text[..cut], &network).unwrap(), answers[0], "{cut}");
    }
    assert!(parse_result("MMAP\n1 0 1\n-BEGIN-\n1 0 9", &network).is_err());
}

#[test]
fn every_task_has_its_layout() {
    let network = Network::from(Model::new(vec![2, 1]).unwrap());
    let records = [
        (ResultRecord::Mpe(vec![1, 0]), "2 1 0"),
        (ResultRecord::Pr(-2.0 * std::f64::consts::LN_10), "-2"),
        (ResultRecord::Mar(vec![vec![0.25, 0.75], vec![1.0]]), "2 2 0.25 0.75 1 1.0"),
    ];
    for (record, line) in records {
        assert_eq!(record.to_string(), line);
        assert_eq!(parse_result(&format!("{}\n{line}", record.task()), &network).unwrap(), record);
    }
}

#[test]
fn oversized_and_broken_files_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let cause = || read_model(&file).unwrap_err().to_string();
    file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(cause().contains("larger than the limit"));
    let mut member = GzEncoder::new(Vec::new(), flate2::Compression::default());
    member.write_all(&[b' '; 1 << 20]).unwrap();
    let member = member.finish().unwrap();
    fs::write(&file, member.repeat(1 + (MAX_DECOMPRESSED_BYTES >> 20) as usize)).unwrap();
    assert!(cause().contains("larger than the limit"));
    fs::write(&file, &member[..member.len() / 2]).unwrap();
    assert!(cause().starts_with(&format!("{}: cannot decompress", file.path().display())));
}

#[cfg(target_os = "linux")]
#[test]
fn a_redirected_stream_is_appended_to() {
    let mut log = tempfile::NamedTempFile::new().unwrap();
    writeln!(log, "earlier output").unwrap();
    let stream = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&log));
    write_model(stream, &garden(), Format::Uai).unwrap();
    assert!(fs::read_to_string(&log).unwrap().starts_with("earlier output\nBAYES\n"));
}

#[test]
fn errors_tell_their_kind() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.uai");
    assert_eq!(read_model(&path).unwrap_err().kind(), ErrorKind::NotFound);
    assert!(matches!(read_model(&folder).unwrap_err().kind(), ErrorKind::Io(_)));
    fs::write(&path, "MARKOV x").unwrap();
    assert_eq!(read_model(&path).unwrap_err().kind(), ErrorKind::Invalid);
}

/// Words, comments, line ends and runs of space on the borders of the window that slides over it.
#[test]
fn a_long_stream_gives_its_entries_and_the_line_of_a_mistake() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |text: &str| {
        let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::none());
        packed.write_all(text.as_bytes()).unwrap();
        fs::write(&file, packed.finish().unwrap()).unwrap();
        read_model(&file)
    };
    let count = 300_000;
    let entries =
        |from: usize| (from..from + count).map(|n| format!("{n}\r\n")).collect::<String>();
    let long = 1_500_000;
    for gap in
        [format!("/*{}*/", " é\n".repeat(long / 2)), "\r\n".repeat(2 * long), "#".repeat(long)]
    {
        let head = format!("MARKOV 1 {0} 1 1 0 {0}\r\n", 2 * count);
        let text = format!("{head}{}{gap}\n{}", entries(1), entries(1 + count));
        let model = read(&text).unwrap().into_model();
        let mut lns = (1..).zip(model.factor(0).table);
        assert!(lns.all(|(n, ln)| (ln - f64::from(n).ln()).abs() < 1e-12));
        let lines = text.lines().count();
        crate::assert_refused(read(&format!("{text}x")), lines + 1, "end of the file");
        let cut = &text[..text.len() - "600000\r\n".len()];
        crate::assert_refused(read(cut), lines - 1, "but the file ends");
    }
}
