//! Query, evidence and order files.

use gm_core::{Model, Network};
use gm_io::{parse_evidence, parse_query, read_instance, read_model, read_order};

use crate::{assert_refused, dialect, garden};

fn indexed() -> Network {
    Model::new(vec![3; 5]).unwrap().into()
}

#[test]
fn both_uai_evidence_layouts_are_told_apart() {
    let cases: [(&str, &[(usize, usize)]); 10] = [
        ("", &[]),
        ("0\n", &[]),
        ("1\n0\n", &[]),
        ("1 3 2", &[(3, 2)]),
        ("1\n1 3 2", &[(3, 2)]),
        ("1 1 3 2", &[(3, 2)]),
        ("2 0 1 3 0", &[(0, 1), (3, 0)]),
        ("2\n0 1\n3 0\n", &[(0, 1), (3, 0)]),
        ("c x=1\n2\n0 1 3 0 # y=2", &[(0, 1), (3, 0)]),
        ("1\n2\n0 1\n3 0", &[(0, 1), (3, 0)]),
    ];
    for (text, evidence) in cases {
        assert_eq!(parse_evidence(text, &indexed(), None).unwrap().evidence, evidence, "{text:?}");
    }
}

#[test]
fn several_samples_need_a_choice() {
    for text in ["2\n0\n1 3 0\n", "3\n1 0 1\n1 3 0\n2 0 0 1 1"] {
        let read = |sample| parse_evidence(text, &indexed(), sample);
        assert!(read(None).unwrap_err().cause().contains("samples of evidence"));
        assert_eq!(read(Some(2)).unwrap().evidence, [(3, 0)]);
        assert!(read(Some(0)).is_err() && read(Some(4)).is_err());
    }
}

#[test]
fn named_evidence_has_one_meaning_in_lines_and_json() {
    let network = garden();
    let mut expected = network.query(&[], &[("Crop", "poor"), ("Season", "summer")]).unwrap();
    expected.likelihoods.push(network.likelihood("Sprinkler", &[0.8, 0.1]).unwrap());
    let lines =
        "# seen\r\nCrop=poor\r\n\r\n Season = summer # so far\r\nSprinkler ~ 0.8, 0.1\r\nCrop=poor";
    let json = r#"{"Crop": "poor", "Season": "summer", "Soil": null, "Sprinkler": [0.8, 1e-1]}"#;
    for text in [lines, json] {
        assert_eq!(parse_evidence(text, &network, None).unwrap(), expected);
    }
    for text in ["3=2", r#"{"3": 2}"#] {
        assert_eq!(parse_evidence(text, &indexed(), None).unwrap().evidence, [(3, 2)]);
    }
}

#[test]
fn queries_come_in_indices_lines_and_json() {
    for text in ["# map\n2 2 0", "Soil\n\nSeason # too\n", "Soil, Season", r#"["Soil", "Season"]"#]
    {
        assert_eq!(parse_query(text, &garden()).unwrap(), [2, 0], "{text:?}");
    }
    assert_eq!(parse_query("[4, 0]", &indexed()).unwrap(), [4, 0]);
}

#[test]
fn mistakes_name_their_line_and_cause() {
    let evidence = |text| parse_evidence(text, &garden(), None);
    assert_refused(evidence("Crop=poor\nseeson=summer"), 2, "did you mean \"Season\"?");
    assert_refused(evidence("Crop=bad"), 1, "its states are \"good\", \"poor\"");
    assert_refused(evidence("Crop=poor\n\nCrop=good\nSoil=dry"), 3, "both \"poor\" and \"good\"");
    assert_refused(
        evidence("{\"Crop\": \"poor\",\n\"Crop\": \"good\"}"),
        2,
        "conflicting evidence",
    );
    assert_refused(evidence("{\n\"Crop\" \"poor\"}"), 2, "JSON");
    assert_refused(evidence("Crop poor"), 1, "expected NAME=STATE");
    assert_refused(evidence("Crop ~ 1 2 3"), 1, "needs 2 finite");
    assert_refused(evidence("Crop ~ 1 -1e-999"), 1, "negative");
    assert_refused(evidence("Crop ~ 1 2 1e-999"), 1, "needs 2 finite");
    assert_refused(parse_evidence("2\n0 1\n4 3", &indexed(), None), 3, "its states are 0 to 2");
    assert_refused(parse_evidence("3 0 1 4 1", &indexed(), None), 1, "the file ends");
    assert_refused(parse_query("2\n1\n5", &indexed()), 3, "the model has 5 variables");
    assert_refused(parse_query("1 1 2", &indexed()), 1, "end of the file");
    assert_refused(parse_query("Soil\nSoil", &garden()), 2, "listed twice");
    let both = garden().query(&["Crop"], &[("Crop", "poor")]).unwrap_err();
    assert_eq!(both.to_string(), "variable \"Crop\" is both observed and queried");
}

#[test]
fn orders_list_every_variable_after_the_auxiliary_ones() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "# width 2\n6\n5 4 3 2 0 1").unwrap();
    let network = read_model(dialect("fever.xdsl")).unwrap();
    assert_eq!(read_order(&file, &network).unwrap(), [6, 7, 5, 4, 3, 2, 0, 1]);
    std::fs::write(&file, "2 0 1").unwrap();
    assert!(read_order(&file, &network).unwrap_err().cause().contains("has 2 variables"));
}

#[test]
fn an_instance_takes_the_files_beside_its_model() {
    let adder = read_instance(dialect("../adder.uai")).unwrap();
    assert_eq!((adder.problem().map_variables().count(), adder.query.evidence.len()), (15, 42));
    assert_eq!(read_instance(dialect("garden.uai")).unwrap().query_file, None);
}

#[test]
fn display_names_are_aliases_that_a_query_can_adopt() {
    let folder = tempfile::tempdir().unwrap();
    let (query, converted) = (folder.path().join("query"), folder.path().join("m.uai"));
    std::fs::write(&query, "Soil moisture\nCrop").unwrap();
    gm_io::write_model(&converted, &read_model(dialect("garden.net")).unwrap(), gm_io::Format::Uai)
        .unwrap();
    for path in [dialect("garden.net"), dialect("garden.xdsl"), converted] {
        let mut network = gm_io::read_model_with_names(path).unwrap();
        assert_eq!(network.name(2), "Soil");
        assert_eq!(gm_io::adopt_query(&query, &mut network).unwrap(), [2, 3]);
        assert_eq!((&*network.name(2), network.find("Soil")), ("Soil moisture", Some(2)));
    }
}

#[test]
fn an_alias_never_means_two_variables() {
    let mut names = garden().names().unwrap().clone();
    [(0, "Crop"), (0, "x"), (1, "x"), (2, "x")]
        .into_iter()
        .for_each(|(var, alias)| names.add_alias(var, alias));
    assert_eq!((names.find("Crop"), names.find("x")), (Some(3), None));
}

#[test]
fn likelihoods_beyond_a_double_keep_their_value() {
    let network = garden();
    let weight = |text: &str| {
        let query = parse_evidence(text, &network, None).unwrap();
        network.problem(&query).unwrap().model().ln_weight(&[0, 0, 0, 1])
    };
    for power in [-400, -320, -308, -5, 309, 5000] {
        let lines = format!("Crop ~ 0 3e{power}");
        for text in [lines, format!("{{\"Crop\": [0, 3e{power}]}}")] {
            let expected = weight("") + 3f64.ln() + f64::from(power) * 10f64.ln();
            assert!((weight(&text) - expected).abs() < 1e-10, "{text}");
        }
    }
}

#[test]
fn an_empty_query_is_refused_unless_it_says_so() {
    for network in [garden(), indexed()] {
        for text in ["", " \r\n", "# later\n", ",\n"] {
            assert!(parse_query(text, &network).unwrap_err().cause().contains("no variables"));
        }
        assert!(["0", "[]"].iter().all(|text| parse_query(text, &network).unwrap().is_empty()));
    }
}
