//! Files in another tool's table order, and rows that look mistyped.

use gm_core::testing::close;
use gm_core::{Network, Odometer, conditional_tables};
use gm_io::{Dialect, Error, ErrorKind, Format, ModelFile, read_instance};

use crate::{dialect, dialect_text, garden};

fn parse(text: &str, dialect: Option<Dialect>) -> Result<ModelFile, Error> {
    let format = if text.starts_with('<') { Format::Xml } else { Format::Uai };
    ModelFile::parse(text.as_bytes(), format, dialect)
}

#[track_caller]
fn assert_read_as(text: &str, dialect: Dialect) -> Network {
    let file = parse(text, None).unwrap();
    assert_eq!(file.dialect, dialect);
    file.network
}

#[track_caller]
fn assert_unclear(text: &str, option: &str) {
    let error = parse(text, None).unwrap_err();
    assert!(error.kind() == ErrorKind::UnclearDialect && error.cause().contains(option), "{error}");
}

/// Whether `network` is the garden, where its variable `i` is the garden's `own[i]`.
fn is_garden(network: &Network, own: [usize; 4]) -> bool {
    let (garden, mut states) = (garden().into_model(), [0; 4]);
    loop {
        if !close(garden.ln_weight(&states), network.model().ln_weight(&own.map(|v| states[v]))) {
            return false;
        }
        if !(Odometer { domains: garden.domains(), scope: &[0, 1, 2, 3] }).advance(&mut states) {
            return conditional_tables(network.model()).is_ok();
        }
    }
}

#[test]
fn each_writer_is_recognised_and_can_be_overruled() {
    let files = [
        ("garden-agrum.uai", Dialect::Agrum, [0, 1, 2, 3]),
        ("garden-agrum.xdsl", Dialect::Agrum, [0, 1, 2, 3]),
        ("pgmpy-garden.uai", Dialect::Pgmpy, [3, 1, 0, 2]),
        ("garden.uai", Dialect::Standard, [0, 1, 2, 3]),
        ("garden.xdsl", Dialect::Standard, [0, 1, 2, 3]),
    ];
    for (name, writer, own) in files {
        let instance = read_instance(dialect(name)).unwrap();
        assert!(instance.dialect == writer && is_garden(&instance.network, own), "{name}");
        let other = if writer == Dialect::Standard { Dialect::Agrum } else { Dialect::Standard };
        for (asked, is_right) in [(writer, true), (other, false)] {
            let file = ModelFile::read(dialect(name), Some(asked)).unwrap();
            assert_eq!((file.dialect, is_garden(&file.network, own)), (asked, is_right), "{name}");
        }
    }
}

#[test]
fn comments_that_only_resemble_agrums_are_refused_where_the_order_matters() {
    let text = dialect_text("garden-agrum.uai");
    assert_read_as(&text.replace("   #", " #"), Dialect::Agrum);
    assert_unclear(&text.replace("  ", ""), "--dialect agrum");
    assert_unclear(&text.replace("   # Crop", ""), "--dialect agrum");
    assert_unclear(&text.replacen("4\n", "4 # variables\n", 1), "--dialect agrum");
    assert_read_as(
        &text.replace("# ", "# P(").replace("P(Soil", "Soil | the rest"),
        Dialect::Standard,
    );
    assert_read_as("BAYES 2 2 2 2\n1 0 # a\n2 0 1 # b\n2 .2 .8 4 .9 .1 .3 .7", Dialect::Standard);

    let text = dialect_text("garden-agrum.xdsl");
    assert_unclear(&text.replace("aGrUM 3.3.1", "GeNIe 4.0"), "--dialect agrum");
    let resaved = text.replace("<smile ", "<smile numsamples=\"1000\" ");
    assert_unclear(&resaved, "--dialect agrum");
    let one_parent = "<smile numsamples='9'><nodes><cpt id='a'><state id='x'/><state id='y'/>\
        <probabilities>.2 .8</probabilities></cpt></nodes>\
        <extensions><genie app='aGrUM 2'/></extensions></smile>";
    assert_read_as(one_parent, Dialect::Standard);
}

#[test]
fn agrums_other_layouts_are_read_as_meant() {
    let weight = |network: Network, states| network.model().ln_weight(states).exp();
    let markov =
        "MARKOV\n2 # nbr Nodes\n2 3 \n1 # nbr Factors \n2 0 1 \n\n6 # {0, 1}\n 1 2 3 4 5 6";
    assert!(close(weight(assert_read_as(markov, Dialect::Agrum), &[0, 1]), 3.0));
    let swapped = markov.replace("{0, 1}", "{1, 0}");
    assert!(close(weight(assert_read_as(&swapped, Dialect::Agrum), &[0, 1]), 2.0));
    assert_unclear(&markov.replace("# {0, 1}", ""), "--dialect agrum");
    let child_first = "BAYES\n2\n2 2 \n2\n1 0   # a\n2 1 0   # b\n\n2 .2 .8\n4 .9 .1 .3 .7";
    assert!(close(weight(assert_read_as(child_first, Dialect::Agrum), &[0, 1]), 0.2 * 0.1));
}

#[test]
fn only_tables_that_all_fit_pgmpys_order_are_its_sign() {
    let pair = |root, table| format!("BAYES\n2\n3 3\n2\n1 0\n2 0 1\n\n3\n{root}\n9\n{table}");
    let columns = "0.5 0.2 0.1 0.5 0.3 0.1 0.0 0.5 0.8";
    assert_read_as(&pair("0.2 0.3 0.5", columns), Dialect::Pgmpy);
    assert_read_as(&pair("0.33 0.33 0.33", columns), Dialect::Pgmpy);
    assert_read_as(&pair("0.2 0 0", columns), Dialect::Standard);
    assert_read_as(&pair("0.2 0.3 0.5", columns).replace("BAYES", "MARKOV"), Dialect::Standard);
    assert_read_as(&pair("0.2 0.3 0.5", "1 0 0 0 1 0 0 0 1"), Dialect::Standard);
    let both = pair("0.2 0.3 0.5", "0.7 0.2 0.1 0.1 0.7 0.2 0.2 0.1 0.7");
    assert_unclear(&both, "--dialect pgmpy");
    assert_read_as(&both.replace("\n9", "\n\n9"), Dialect::Standard);
    let named = pair("0.2 0.3 0.5", columns).replace("0\n2 0 1", "0   # a\n2 0 1   # b");
    assert_unclear(&named, "--dialect agrum, --dialect pgmpy");
    assert_unclear("BAYES 2 3 2 2 1 0 2 0 1 3 .2 .3 .5 6 .1 .2 .3 .9 .8 .7", "--dialect pgmpy");
}

#[test]
fn a_mistyped_net_row_is_named() {
    let warnings = |rows: &str| {
        let text = format!(
            "node A {{ states = (\"a\" \"b\"); }} node B {{ states = (\"x\" \"y\"); }}\n\
             potential (A) {{ data = (1 1); }} potential (B | A) {{ data = ({rows}); }}"
        );
        let file = ModelFile::parse(text.as_bytes(), Format::Net, None).unwrap();
        file.warnings.iter().map(Error::to_string).collect::<Vec<_>>()
    };
    let start = "line 3: variable \"B\": the row for A=b is (0.3 0.07), which sums to 0.37";
    for first in ["(0.9 0.1)", "(9 1)"] {
        let found = warnings(&format!("{first}\n(0.3 0.07)"));
        assert!(found.len() == 1 && found[0].starts_with(start), "{found:?}");
    }
    assert!(warnings("(0.3 7)(0.9 0.1)")[0].contains("A=a is (0.3 7)"));
    for rows in ["(9 1)(3 7)", "(0.9 0.1)(1 1)", "(0.333 0.666)(20 80)", "(2.5 7)(1.5 3)"] {
        assert_eq!(warnings(rows), [""; 0]);
    }
}
