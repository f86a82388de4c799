//! Tables of instructions.

pub(crate) mod rows;

use rows::{Instruction, Mix, ShaderData, Step};

use crate::tables::register;
use crate::{Capture, Error, Query, Row, Table, TableOption, Takes};

const BY: &[TableOption] = &[TableOption::new(
    "by",
    Takes::Choice(&["event", "shader"]),
    "`shader` merges the events that ran a shader; the default is `event`",
)];

register! {
    instructions: Instruction = pending::<Instruction>, BY;
    mix: Mix = pending::<Mix>, BY;
    steps: Step = pending::<Step>;
    shader_data: ShaderData = pending::<ShaderData>;
}

fn pending<R: Row>(_: &Capture, _: &Query) -> Result<Table, Error> {
    Ok(Table::from_rows::<R>([]).with_note("instruction tokens are not read yet"))
}

/// Adds what the `diagnostics` table should say about these tables.
pub(crate) fn diagnose(_: &Capture, _: &mut crate::analysis::diagnostics::Diagnostics) -> Result<(), Error> {
    Ok(())
}

/// What a capture keeps between calls.
#[derive(Default)]
pub(crate) struct Cache {}
