//! Reads `operands.txt`. An instruction set's forms are read when its first operand is asked for.
//!
//! The file begins with the *kinds*, which say how a field's value is printed:
//!
//! ```text
//! register v2 width=2 add=256 file=v accepts=0-254/2       see `RegisterKind`
//! names omod 0=;1=mul:2;2=mul:4;3=div:2                    a value without a name is invalid
//! number offset style=decimal prefix=offset: zero=omitted  see `NumberKind`
//! image image data=1,2,3,4,... address=1,2,... default=1,1 see `ImageKind`
//! ```
//!
//! Then come the layouts of the encodings, each with its forms, and each form with the opcodes that have it:
//!
//! ```text
//! layout vop3 vdst=7:0 src0=40:32 src1=49:41 neg=63:61 omod=60:59
//! *_e64 vdst:v2, src0:f64_v2/neg=neg[0] omod:omod if src1=0 neg[2:1]=0
//!   ghGH 386,393-395
//! ```
//!
//! | In a form | Meaning |
//! |---|---|
//! | `*_e64` | The mnemonic, and its suffix. `~` is a space |
//! | `FIELD:KIND` | A field of the layout, or some of its bits as in `neg[2:1]`; `+` joins fields, low bits first |
//! | `'vcc'` | Text that is always there |
//! | `FIELD?A\|B` | `A` if the field is 0, `B` if it is 1, and so on; the last choice repeats, and `-` is invalid |
//! | `/neg=BIT`, `/abs=BIT`, `/sext=BIT` | The bits that modify a source |
//! | `if FIELD=VALUE ...` | What the other fields must hold. The first form that fits is taken |
//!
//! The letters before the opcodes are instruction sets, and capitals their wave64 mode.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use super::form::{Form, FormPart, OperandBits, OperandContent, ValueNames};
use super::images::{ImageFields, ImageKind};
use super::numbers::NumberKind;
use super::registers::RegisterKind;
use crate::isa::Isa;

const OPERANDS: &str = include_str!("../operands.txt");

/// The forms of one instruction set in one wave size.
#[derive(Default)]
pub(super) struct FormTable {
    forms: Vec<Form>,
    /// Indices of `forms`, by the name of the encoding and the opcode.
    by_opcode: HashMap<(&'static str, u32), Vec<usize>>,
}

impl FormTable {
    pub(super) fn of(isa: Isa, is_wave64: bool) -> &'static Self {
        static TABLES: [[OnceLock<FormTable>; 2]; Isa::SETS] = [const { [const { OnceLock::new() }; 2] }; Isa::SETS];
        let letter = char::from(isa.letter);
        let letter = if is_wave64 { letter.to_ascii_uppercase() } else { letter };
        // A test reads every set's table, so no input can make this fail.
        TABLES[isa.set_index()][usize::from(is_wave64)]
            .get_or_init(|| read_forms(letter).expect("operands.txt is valid"))
    }

    pub(super) fn forms(&self, encoding: &'static str, opcode: u32) -> impl Iterator<Item = &Form> {
        self.by_opcode.get(&(encoding, opcode)).into_iter().flatten().map(|&index| &self.forms[index])
    }
}

/// The `key=value` words of a line.
pub(super) struct Settings(&'static str);

impl Settings {
    pub(super) fn get(&self, key: &str) -> Option<&'static str> {
        self.0.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }

    pub(super) fn number_or(&self, key: &str, default: u32) -> Option<u32> {
        self.get(key).map_or(Some(default), |value| value.parse().ok())
    }
}

/// The numbers of a list such as `0-100/2,106,128-208`.
pub(super) fn read_ranges(text: &str) -> Option<Vec<u32>> {
    let mut numbers = Vec::new();
    for range in text.split(',') {
        let (range, step) = range.split_once('/').unwrap_or((range, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        numbers.extend((first.parse::<u32>().ok()?..=last.parse().ok()?).step_by(step.parse().ok()?));
    }
    Some(numbers)
}

enum FieldKind {
    Register(RegisterKind),
    Names(ValueNames),
    Number(NumberKind),
    Image(ImageKind),
}

/// Each kind's keyword and settings, by its name. A kind is read when a form first has it.
type KindLines = HashMap<&'static str, (&'static str, &'static str, OnceLock<Option<FieldKind>>)>;

static KINDS: LazyLock<KindLines> = LazyLock::new(|| {
    let lines = OPERANDS.lines().skip(1).take_while(|line| !line.starts_with("layout "));
    let entry = |line: &'static str| {
        let (keyword, rest) = line.split_once(' ')?;
        let (name, body) = rest.split_once(' ')?;
        Some((name, (keyword, body, OnceLock::new())))
    };
    lines.filter_map(entry).collect()
});

fn field_kind(name: &str) -> Option<&'static FieldKind> {
    let (keyword, body, kind) = KINDS.get(name)?;
    let read = || match *keyword {
        "register" => RegisterKind::read(&Settings(body)).map(FieldKind::Register),
        "names" => read_names(body).map(FieldKind::Names),
        "number" => NumberKind::read(&Settings(body)).map(FieldKind::Number),
        "image" => ImageKind::read(&Settings(body)).map(FieldKind::Image),
        _ => None,
    };
    kind.get_or_init(read).as_ref()
}

pub(super) fn value_names(name: &str) -> Option<&'static ValueNames> {
    match field_kind(name)? {
        FieldKind::Names(names) => Some(names),
        _ => None,
    }
}

fn read_names(body: &'static str) -> Option<ValueNames> {
    let entry = |entry: &'static str| {
        let (value, name) = entry.split_once('=')?;
        Some((value.parse().ok()?, name))
    };
    body.split(';').map(entry).collect()
}

fn read_forms(letter: char) -> Option<FormTable> {
    let mut table = FormTable::default();
    let mut encoding = "";
    let mut layout = Settings("");
    let mut form = "";
    for line in OPERANDS.lines() {
        if let Some(heading) = line.strip_prefix("layout ") {
            let (name, fields) = heading.split_once(' ')?;
            encoding = name;
            layout = Settings(fields);
        } else if let Some(text) = line.strip_prefix('*') {
            form = text;
        } else if let Some(row) = line.strip_prefix("  ") {
            let (letters, opcodes) = row.split_once(' ')?;
            if letters.contains(letter) {
                for opcode in read_ranges(opcodes)? {
                    table.by_opcode.entry((encoding, opcode)).or_default().push(table.forms.len());
                }
                table.forms.push(read_form(form, &layout)?);
            }
        }
    }
    Some(table)
}

fn read_form(text: &'static str, layout: &Settings) -> Option<Form> {
    let (printed, conditions) = text.split_once(" if ").unwrap_or((text, ""));
    let mut words = printed.split(' ');
    let suffix = words.next()?.replace('~', " ");
    let pieces = words.map(|word| read_piece(word, layout)).collect::<Option<_>>()?;
    let condition = |word: &str| {
        let (field, value) = word.split_once('=')?;
        Some((read_field(field, layout)?, value.parse().ok()?))
    };
    Some(Form { suffix, pieces, conditions: conditions.split_whitespace().map(condition).collect::<Option<_>>()? })
}

fn read_piece(word: &'static str, layout: &Settings) -> Option<FormPart> {
    let mut parts = word.trim_end_matches(',').split('/');
    let content = parts.next()?;
    let signs: HashMap<_, _> = parts.filter_map(|sign| sign.split_once('=')).collect();
    let sign = |name| signs.get(name).map_or(Some(OperandBits::default()), |bit| read_field(bit, layout));
    let (selector, choices) = match content.split_once('?') {
        Some((selector, choices)) => (read_field(selector, layout)?, choices),
        None => (OperandBits::default(), content),
    };
    Some(FormPart {
        selector,
        choices: choices.split('|').map(|choice| read_content(choice, layout)).collect::<Option<_>>()?,
        neg: sign("neg")?,
        abs: sign("abs")?,
        sext: sign("sext")?,
        has_comma: word.ends_with(','),
    })
}

fn read_content(text: &'static str, layout: &Settings) -> Option<OperandContent> {
    if text == "-" {
        return Some(OperandContent::Invalid);
    }
    if let Some(quoted) = text.strip_prefix('\'') {
        return quoted.strip_suffix('\'').map(OperandContent::Text);
    }
    let (field, kind) = text.rsplit_once(':')?;
    let field = read_field(field, layout)?;
    Some(match field_kind(kind)? {
        FieldKind::Register(kind) => OperandContent::Register(field, kind),
        FieldKind::Names(names) => OperandContent::Named(field, names),
        FieldKind::Number(kind) => OperandContent::Number(field, kind),
        FieldKind::Image(kind) => {
            let fields = ImageFields::new(|name| read_field(name, layout).unwrap_or_default());
            OperandContent::Image(Box::new(fields), kind)
        }
    })
}

fn read_field(text: &str, layout: &Settings) -> Option<OperandBits> {
    let mut positions = Vec::new();
    for part in text.split('+') {
        match part.split_once('[') {
            Some((name, indices)) => {
                let whole = read_bit_ranges(layout.get(name)?)?;
                for index in read_bit_ranges(indices.strip_suffix(']')?)? {
                    positions.push(*whole.get(usize::from(index))?);
                }
            }
            None => positions.extend(read_bit_ranges(layout.get(part)?)?),
        }
    }
    Some(OperandBits(positions))
}

/// `60:59+14` is 59, 60 and 14.
fn read_bit_ranges(text: &str) -> Option<Vec<u8>> {
    let mut positions = Vec::new();
    for range in text.split('+') {
        let (high, low) = range.split_once(':').unwrap_or((range, range));
        positions.extend(low.parse::<u8>().ok()?..=high.parse().ok()?);
    }
    Some(positions)
}
