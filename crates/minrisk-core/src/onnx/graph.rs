//! Building a graph by writing its formulas. Most tensors hold doubles, with a row for each example.

use std::{cell::RefCell, ops};

use super::proto::{self, Attribute, DOUBLE, INT64, Node, STRING, Tensor, ValueInfo};
use crate::matrix::Grid;

pub struct Graph {
    /// No input's name starts with this.
    prefix: String,
    names: RefCell<Vec<String>>,
    pub built: RefCell<proto::Graph>,
}

/// A tensor of the graph.
#[derive(Clone, Copy)]
pub struct Value<'g> {
    pub graph: &'g Graph,
    id: usize,
}

/// A tensor, or a constant that can become one: a number, a row or a matrix.
pub trait Operand<'g> {
    fn value(self, graph: &'g Graph) -> Value<'g>;
}

impl<'g> Operand<'g> for Value<'g> {
    fn value(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn value(self, graph: &'g Graph) -> Value<'g> {
        graph.doubles(&[], vec![self])
    }
}

impl<'g> Operand<'g> for &Vec<f64> {
    fn value(self, graph: &'g Graph) -> Value<'g> {
        graph.doubles(&[self.len()], self.clone())
    }
}

impl<'g> Operand<'g> for &Grid {
    fn value(self, graph: &'g Graph) -> Value<'g> {
        graph.doubles(&[self.rows(), self.columns()], self.to_vec())
    }
}

impl Graph {
    pub fn new<'a>(inputs: impl Iterator<Item = &'a str>) -> Self {
        let longest = inputs.map(|name| name.len() - name.trim_start_matches('#').len()).max().unwrap_or(0);
        let built = RefCell::new(proto::Graph { name: "minrisk".into(), ..Default::default() });
        Self { prefix: "#".repeat(longest + 1), names: RefCell::default(), built }
    }

    fn named(&self, name: Option<&str>) -> Value<'_> {
        let id = self.names.borrow().len();
        self.names.borrow_mut().push(name.map_or_else(|| format!("{}{id}", self.prefix), Into::into));
        Value { graph: self, id }
    }

    /// Of shape [N, 1].
    pub fn input(&self, name: &str, kind: i32) -> Value<'_> {
        self.built.borrow_mut().input.push(ValueInfo::new(name.into(), kind, &[None, Some(1)]));
        self.named(Some(name))
    }

    fn constant(&self, sizes: &[usize], tensor: Tensor) -> Value<'_> {
        let (value, dims) = (self.named(None), sizes.iter().map(|&size| size as i64).collect());
        self.built.borrow_mut().initializer.push(Tensor { name: value.name(), dims, ..tensor });
        value
    }

    pub fn doubles(&self, sizes: &[usize], double_data: Vec<f64>) -> Value<'_> {
        self.constant(sizes, Tensor { data_type: DOUBLE, double_data, ..Tensor::default() })
    }

    pub fn integers(&self, sizes: &[usize], int64_data: Vec<i64>) -> Value<'_> {
        self.constant(sizes, Tensor { data_type: INT64, int64_data, ..Tensor::default() })
    }

    pub fn strings(&self, all: &[String]) -> Value<'_> {
        self.constant(&[all.len()], Tensor { data_type: STRING, string_data: all.into(), ..Tensor::default() })
    }

    /// 0, 1, 2 and so on.
    pub fn counting(&self, count: usize) -> Value<'_> {
        self.doubles(&[count], (0..count).map(|at| at as f64).collect())
    }

    pub fn node<const N: usize>(&self, operator: &str, inputs: &[Value], attribute: Vec<Attribute>) -> [Value<'_>; N] {
        let (outputs, (domain, op_type)) =
            ([(); N].map(|()| self.named(None)), operator.rsplit_once('.').unwrap_or(("", operator)));
        let [input, output] = [inputs, &outputs].map(|values| values.iter().map(|value| value.name()).collect());
        self.built.borrow_mut().node.push(Node {
            name: outputs[0].name(),
            input,
            output,
            op_type: op_type.into(),
            attribute,
            domain: domain.into(),
        });
        outputs
    }

    /// Side by side.
    pub fn join(&self, parts: &[Value]) -> Value<'_> {
        self.node::<1>("Concat", parts, vec![Attribute::int("axis", 1)])[0]
    }
}

impl<'g> Value<'g> {
    fn name(self) -> String {
        self.graph.names.borrow()[self.id].clone()
    }

    /// Makes it an output, with these sizes after the number of rows.
    pub fn output(self, name: &str, kind: i32, sizes: &[usize]) {
        let (graph, sizes): (_, Vec<_>) =
            (&mut *self.graph.built.borrow_mut(), [None].into_iter().chain(sizes.iter().copied().map(Some)).collect());
        graph.node.push(Node {
            input: vec![self.name()],
            output: vec![name.into()],
            name: name.into(),
            op_type: "Identity".into(),
            ..Node::default()
        });
        graph.output.push(ValueInfo::new(name.into(), kind, &sizes));
    }

    /// An operator of this and other inputs, with whole-number attributes.
    pub fn with(self, operator: &str, others: &[Self], attributes: &[(&str, i64)]) -> Self {
        let attributes = attributes.iter().map(|&(name, value)| Attribute::int(name, value)).collect();
        self.graph.node::<1>(operator, &[&[self], others].concat(), attributes)[0]
    }

    pub fn map(self, operator: &str) -> Self {
        self.with(operator, &[], &[])
    }

    pub fn zip(self, operator: &str, other: impl Operand<'g>) -> Self {
        self.with(operator, &[other.value(self.graph)], &[])
    }

    pub fn clamp(self, low: f64, high: f64) -> Self {
        self.zip("Max", low).zip("Min", high)
    }

    /// Of truth values: the one where they hold, and otherwise the other.
    pub fn choose(self, yes: impl Operand<'g>, no: impl Operand<'g>) -> Self {
        self.with("Where", &[yes.value(self.graph), no.value(self.graph)], &[])
    }

    pub fn cast(self, kind: i32) -> Self {
        self.with("Cast", &[], &[("to", kind.into())])
    }

    /// A size of 0 stays as it is.
    pub fn reshape(self, sizes: &[usize]) -> Self {
        self.zip("Reshape", self.graph.integers(&[sizes.len()], sizes.iter().map(|&size| size as i64).collect()))
    }

    /// Along the second axis, which stays with a size of 1.
    pub fn sum(self) -> Self {
        self.zip("ReduceSum", self.graph.integers(&[1], vec![1]))
    }

    /// The same with `ReduceMax` or `ReduceMin`.
    pub fn extreme(self, operator: &str) -> Self {
        self.graph.node::<1>(operator, &[self], vec![Attribute::ints("axes", vec![1])])[0]
    }

    pub fn running_sums(self) -> Self {
        self.zip("CumSum", self.graph.integers(&[], vec![1]))
    }

    /// The lowest `count` along the last axis in order, and their positions. Of equals, the first comes first.
    pub fn lowest(self, count: usize) -> [Self; 2] {
        self.graph.node(
            "TopK",
            &[self, self.graph.integers(&[1], vec![count as i64])],
            vec![Attribute::int("largest", 0)],
        )
    }

    pub fn column(self, at: usize) -> Self {
        self.with("Gather", &[self.graph.integers(&[1], vec![at as i64])], &[("axis", 1)])
    }

    /// Of positions: the table's entries there.
    pub fn look_up(self, table: impl Operand<'g>) -> Self {
        table.value(self.graph).zip("Gather", self)
    }

    /// Of one column of positions: the table's rows there.
    pub fn rows_of(self, table: &Grid) -> Self {
        self.reshape(&[0]).look_up(table)
    }

    /// Of scores: log probabilities in proportion to their exponentials.
    pub fn normalized(self) -> Self {
        let below = self - self.extreme("ReduceMax");
        below - below.map("Exp").sum().map("Log")
    }

    /// Runs `body` on one row at a time, a tensor of these sizes. It gives `count` doubles and as many integers.
    pub fn for_each_row(self, sizes: &[usize], count: usize, body: impl FnOnce(Self) -> [Self; 2]) -> [Self; 2] {
        let (graph, row) = (self.graph, self.graph.named(None));
        let before = graph.built.borrow().node.len();
        let output = body(row)
            .into_iter()
            .zip([DOUBLE, INT64])
            .map(|(value, kind)| ValueInfo::new(value.name(), kind, &[Some(count)]));
        let input = vec![ValueInfo::new(row.name(), DOUBLE, &sizes.iter().copied().map(Some).collect::<Vec<_>>())];
        let node = graph.built.borrow_mut().node.split_off(before);
        let body = proto::Graph { node, name: row.name(), input, output: output.collect(), initializer: vec![] };
        let rows = self.reshape(&[&[0], sizes].concat());
        graph.node("Scan", &[rows], vec![Attribute::graph("body", body), Attribute::int("num_scan_inputs", 1)])
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl<'g, T: Operand<'g>> ops::$operator<T> for Value<'g> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.zip(stringify!($operator), other)
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);
