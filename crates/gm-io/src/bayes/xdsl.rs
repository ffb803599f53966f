//! GeNIe's XDSL. Variables and states go by their identifiers, and submodels only group nodes on
//! the screen.

use std::borrow::Cow;

use gm_core::{Conditional, Factor};

use super::assembly::{Assembly, Family, Parsed};
use super::limits::unsupported;
use super::xml::Element;
use crate::dialect::{Dialect, reordered, undecided};
use crate::error::{Error, quoted};

pub(super) fn read(root: &Element<'_>, asked: Option<Dialect>) -> Result<Parsed, Error> {
    if let Some(dynamic) = root.optional("dynamic")? {
        return Err(dynamic.error("dynamic networks are not supported; unroll it first"));
    }
    let nodes = &root.required("nodes")?.children;
    // pgmpy's XDSL is in the standard order.
    let dialect = match asked {
        Some(Dialect::Agrum) => asked,
        Some(_) => Some(Dialect::Standard),
        None => signed_dialect(root, nodes)?,
    };
    let mut assembly = Assembly::new(root.document);
    for node in nodes {
        if !["cpt", "deterministic", "noisymax"].iter().any(|kind| node.is(kind)) {
            return Err(node.error(unsupported(format!("{} nodes", node.name()), &id(node)?)));
        }
        let states = node.all("state").map(id).collect::<Result<Vec<_>, _>>()?;
        assembly.declare(node.offset, &id(node)?, &states)?;
    }
    for node in nodes {
        let (child, parents) = (id(node)?, node.optional("parents")?.map(Element::text));
        let parents = parents.as_deref().unwrap_or_default().split_whitespace().collect();
        let family = Family { offset: node.offset, child: &child, parents };
        if node.is("cpt") {
            let mut rows = node.required("probabilities")?.weights()?;
            if dialect != Some(Dialect::Standard) {
                let meant = from_agrum_order(&family, &rows, &assembly)?;
                if dialect.is_none() && meant != rows {
                    let signs = "the file names pyAgrum, but has parts that pyAgrum never writes";
                    return Err(undecided(signs, &[Dialect::Agrum]));
                }
                rows = meant;
            }
            assembly.define(&family, Conditional::Probabilities(rows))?;
        } else if node.is("noisymax") {
            let rows = noisy_max_rows(node, &family, &assembly)?;
            assembly.define(&family, Conditional::NoisyMax(rows))?;
        } else {
            let outcomes = node.required("resultingstates")?;
            let text = outcomes.text();
            let states: Vec<&str> = text.split_whitespace().collect();
            let defined = assembly.builder.deterministic(&child, &family.parents, &states);
            defined.map_err(|cause| outcomes.error(cause))?;
        }
    }
    root.all("extensions").try_for_each(|group| add_display_names(group, &mut assembly))?;
    Ok(Parsed { dialect: dialect.unwrap_or_default(), ..assembly.finish()? })
}

/// The dialect that the file's signs show, unless they conflict. pyAgrum names itself in a comment
/// and as the `app`, and either may outlive a visit to an editor that rewrote the tables.
fn signed_dialect(root: &Element<'_>, nodes: &[Element<'_>]) -> Result<Option<Dialect>, Error> {
    let preamble = &root.document[..root.offset];
    let mut by_agrum = preamble.contains("created by pyAgrum");
    let mut by_other = preamble.contains("GeNIe")
        || root.attribute("numsamples")?.is_some()
        || nodes.iter().any(|node| !node.is("cpt"));
    for genie in root.all("extensions").flat_map(|extensions| extensions.all("genie")) {
        match genie.attribute("app")? {
            Some(app) if app.to_ascii_lowercase().contains("agrum") => by_agrum = true,
            app => by_other |= app.is_some(),
        }
    }
    Ok(if by_agrum { (!by_other).then_some(Dialect::Agrum) } else { Some(Dialect::Standard) })
}

fn from_agrum_order(
    family: &Family<'_>,
    table: &[f64],
    assembly: &Assembly<'_>,
) -> Result<Vec<f64>, Error> {
    let size = |name: &&str| Ok(assembly.variable(family.offset, name)?.1);
    let sizes = family.parents.iter().chain([&family.child]).map(size);
    let sizes = sizes.collect::<Result<Vec<_>, Error>>()?;
    if assembly.builder.table_size(family.child, &family.parents) != Ok(table.len()) {
        // The builder words this mistake.
        return Ok(table.to_vec());
    }
    let scope: Vec<_> = (0..sizes.len()).collect();
    Ok(reordered(Factor { scope: &scope, table }, &Dialect::Agrum.axes(&scope), &sizes))
}

/// Makes the name that GeNIe shows for each node, in whichever submodel, an alias of it.
fn add_display_names(group: &Element<'_>, assembly: &mut Assembly<'_>) -> Result<(), Error> {
    for child in &group.children {
        if child.is("genie") || child.is("submodel") {
            add_display_names(child, assembly)?;
        } else if child.is("node")
            && let Some(var) = assembly.builder.names().find(&id(child)?)
            && let Some(name) = child.optional("name")?
        {
            // Stray spaces and line breaks in a label are copied, but not retyped.
            let label = name.text().split_whitespace().collect::<Vec<_>>().join(" ");
            assembly.builder.alias(var, &label);
            assembly.builder.alias(var, &name.text());
        }
    }
    Ok(())
}

fn id<'e>(element: &'e Element<'_>) -> Result<Cow<'e, str>, Error> {
    element
        .attribute("id")?
        .ok_or_else(|| element.error(format!("this {} has no id", element.name())))
}

/// The parameters in the order of the parents' states. The file has each parent's rows from its
/// strongest state to its weakest, and `strengths` lists those states.
fn noisy_max_rows(
    node: &Element<'_>,
    family: &Family<'_>,
    assembly: &Assembly<'_>,
) -> Result<Vec<f64>, Error> {
    let states = assembly.variable(node.offset, family.child)?.1;
    let parameters = node.required("parameters")?.weights()?;
    let strengths = node.optional("strengths")?.map(Element::text).unwrap_or_default();
    let mut strengths = strengths.split_whitespace().map(str::parse::<usize>);
    let misfit = || {
        let child = quoted(family.child);
        node.error(format!("variable {child}: the strengths must list each parent's states once"))
    };
    // For each row of the result, its row in the file.
    let mut sources = Vec::new();
    for parent in &family.parents {
        let first = sources.len();
        let count = assembly.variable(node.offset, parent)?.1;
        sources.resize(first + count, None);
        for rank in 0..count {
            let state = strengths.next().and_then(Result::ok).ok_or_else(misfit)?;
            let slot = sources[first..].get_mut(state).filter(|slot| slot.is_none());
            *slot.ok_or_else(misfit)? = Some(first + rank);
        }
    }
    if strengths.next().is_some() {
        return Err(misfit());
    }
    sources.push(Some(sources.len()));
    if parameters.len() != sources.len() * states {
        // The builder words this mistake.
        return Ok(parameters);
    }
    Ok(sources
        .into_iter()
        .flatten()
        .flat_map(|row| &parameters[row * states..][..states])
        .copied()
        .collect())
}
