//! Pointers, and reading and writing through them. An index out of range picks the last element.

use naga::{AddressSpace, Expression, Handle, Span};

use super::{Data, Lowered, Lowering, Operand};
use crate::binding::Bound;
use crate::ir::{Cell, Value};
use crate::kernels::fetch::Fetch;
use crate::kernels::operation::Operation::{And, IntAdd, IntEqual, IntMultiply, Select, UnsignedMin, UnsignedShift};
use crate::types::Type;

/// An array value with no more elements than this is indexed by selects.
const MOST_SELECTED: usize = 4;

#[derive(Clone, Copy)]
enum Storage {
    /// Its numbers follow each other.
    Variable(usize),
    /// In the block of bindings, with WGSL's padding. `end` is the word after the buffer.
    Block { end: usize },
}

/// What a pointer points to.
#[derive(Clone)]
pub struct Place {
    storage: Storage,
    ty: Type,
    /// Its first word is at `offset + moved`.
    offset: usize,
    moved: Value,
    /// Whether `moved` is a whole number of rows.
    moves_by_rows: bool,
    /// What a trace calls it.
    name: String,
}

impl Place {
    fn of(storage: Storage, offset: usize, ty: Type, name: &str) -> Self {
        Self { storage, ty, offset, moved: Value::ZERO, moves_by_rows: true, name: name.into() }
    }

    /// How many parts it has.
    pub fn count(&self) -> usize {
        match (self.ty.part_count(), self.storage) {
            (None, Storage::Block { end }) => end.saturating_sub(self.offset) / self.part_offset(1),
            (count, _) => count.unwrap_or(0),
        }
    }

    fn part_offset(&self, index: usize) -> usize {
        let part = self.ty.part(index);
        if matches!(self.storage, Storage::Variable(_)) { part.word } else { part.byte / 4 }
    }
}

impl Lowering<'_> {
    pub fn local(
        &self,
        handle: Handle<naga::LocalVariable>,
        local: &naga::LocalVariable,
        span: Span,
    ) -> Lowered<Operand> {
        let storage = Storage::Variable(self.frame.locals[handle.index()]);
        Ok(Operand::Pointer(Place::of(storage, 0, self.shader.type_of(local.ty, span)?, self.shader.name(&local.name))))
    }

    pub fn global(&self, handle: Handle<naga::GlobalVariable>) -> Lowered<Operand> {
        let variable = &self.shader.module.global_variables[handle];
        let span = self.shader.module.global_variables.get_span(handle);
        let name = self.shader.name(&variable.name);
        let (storage, offset) = match (self.privates.get(&handle), self.linkage.bound.get(&handle.index())) {
            (Some(&private), _) => (Storage::Variable(private), 0),
            (_, Some(&Bound::Buffer { row, bytes })) => {
                (Storage::Block { end: 4 * row as usize + bytes as usize / 4 }, 4 * row as usize)
            }
            (_, Some(&resource)) => return Ok(Operand::Resource(resource)),
            _ if variable.space == AddressSpace::WorkGroup => {
                return Err(self.shader.refusal(span, "workgroup memory"));
            }
            _ => {
                return Err(self
                    .shader
                    .error(span, format!("`{name}` is used here, so it must be given under `bind`")));
            }
        };
        Ok(Operand::Pointer(Place::of(storage, offset, self.shader.type_of(variable.ty, span)?, name)))
    }

    /// The variable that an expression points into, if it is a pointer. It need not have been lowered.
    pub fn variable_under(&self, mut pointer: Handle<Expression>) -> Option<usize> {
        loop {
            return match self.arena()[pointer] {
                Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                    pointer = base;
                    continue;
                }
                Expression::LocalVariable(local) => Some(self.frame.locals[local.index()]),
                Expression::GlobalVariable(global) => self.privates.get(&global).copied(),
                Expression::FunctionArgument(index) => match self.frame.arguments[index as usize] {
                    Operand::Pointer(Place { storage: Storage::Variable(variable), .. }) => Some(variable),
                    _ => None,
                },
                _ => None,
            };
        }
    }

    /// A component, column, element or member of a value or a place.
    pub fn access(&mut self, base: Operand, index: Value, span: Span) -> Lowered<Operand> {
        match base {
            Operand::Pointer(place) => Ok(Operand::Pointer(self.narrow(&place, index))),
            Operand::Data(data) => self.pick(&data, index, span).map(Operand::Data),
            Operand::Resource(_) => Err(self.shader.refusal(span, "a binding array")),
        }
    }

    fn narrow(&mut self, place: &Place, index: Value) -> Place {
        let last = place.count().max(1) - 1;
        // A variable of one word is no array to the interpreter.
        let index = if last == 0 { Value::ZERO } else { self.apply(UnsignedMin, [index, Value::index(last)]) };
        if let Value::Constant(index) = index {
            let index = index as usize;
            let name =
                if self.tracer.is_some() { place.name.clone() + &place.ty.selector(index) } else { String::new() };
            return Place {
                ty: place.ty.part(index).ty,
                offset: place.offset + place.part_offset(index),
                name,
                ..*place
            };
        }
        let stride = place.part_offset(1);
        let step = self.apply(IntMultiply, [index, Value::index(stride)]);
        Place {
            ty: place.ty.part(0).ty,
            moved: self.apply(IntAdd, [place.moved, step]),
            moves_by_rows: place.moves_by_rows && stride.is_multiple_of(4),
            name: format!("{}[..]", place.name),
            ..*place
        }
    }

    fn pick(&mut self, data: &Data, index: Value, span: Span) -> Lowered<Data> {
        let count = data.ty.part_count().unwrap_or(1);
        let part = |index: usize| {
            let part = data.ty.part(index);
            Data::new(part.ty.clone(), data.words[part.word..][..part.ty.words()].iter().copied())
        };
        if let Value::Constant(index) = index {
            return Ok(part((index.cast_unsigned() as usize).min(count - 1)));
        }
        if count <= MOST_SELECTED {
            return Ok((0..count - 1).fold(part(count - 1), |other, candidate| {
                let is_it = self.apply(IntEqual, [index, Value::index(candidate)]);
                let own = part(candidate);
                let words = own.words.iter().zip(other.words.iter());
                Data::new(other.ty.clone(), words.map(|(&own, &other)| self.apply(Select, [is_it, own, other])))
            }));
        }
        let variable = match data.words.iter().all(|&word| self.code.is_uniform(word)) {
            true => *self.tables.entry(data.words.clone()).or_insert_with(|| self.code.declare_table(&data.words)),
            false => self.code.declare(&data.words),
        };
        let element = self.narrow(&Place::of(Storage::Variable(variable), 0, data.ty.clone(), ""), index);
        self.load(&element, span)
    }

    pub fn load(&mut self, place: &Place, span: Span) -> Lowered<Data> {
        let count = self.words_of(&place.ty, span)?;
        let words: Vec<_> = match place.storage {
            Storage::Variable(variable) => {
                let cells = self.cells(variable, place, count);
                cells.into_iter().map(|cell| self.code.get(cell)).collect()
            }
            Storage::Block { .. } => {
                let mut offsets = Vec::new();
                place.ty.offsets(4 * place.offset, &mut offsets);
                offsets.into_iter().map(|offset| self.block_word(place, offset)).collect()
            }
        };
        Ok(Data::new(place.ty.clone(), words))
    }

    fn cells(&mut self, variable: usize, place: &Place, count: usize) -> Vec<Cell> {
        let cell = |word| Cell { variable, index: self.code.apply(IntAdd, [place.moved, Value::index(word)]) };
        (place.offset..place.offset + count).map(cell).collect()
    }

    /// The word of the block at `offset + place.moved`.
    fn block_word(&mut self, place: &Place, offset: usize) -> Value {
        if place.moves_by_rows {
            let rows = self.apply(UnsignedShift, [place.moved, Value::index(2)]);
            let row = self.apply(IntAdd, [rows, Value::index(offset / 4)]);
            return self.block_row(row)[offset % 4];
        }
        let word = self.apply(IntAdd, [place.moved, Value::index(offset)]);
        let row = self.apply(UnsignedShift, [word, Value::index(2)]);
        let column = self.apply(And, [word, Value::index(3)]);
        let words = self.block_row(row);
        (0..3).fold(words[3], |other, candidate| {
            let is_it = self.apply(IntEqual, [column, Value::index(candidate)]);
            self.apply(Select, [is_it, words[candidate], other])
        })
    }

    pub fn block_row(&mut self, row: Value) -> [Value; 4] {
        let lanes = if self.code.is_uniform(row) { Value::TRUE } else { self.active };
        self.code.fetch(Fetch::Row, &[row, lanes])
    }

    pub fn store(&mut self, pointer: Handle<Expression>, value: Handle<Expression>, span: Span) -> Lowered<()> {
        let Operand::Pointer(place @ Place { storage: Storage::Variable(variable), .. }) = self.operand(pointer)?
        else {
            return Err(self.shader.refusal(span, "writing to a buffer"));
        };
        let data = self.data(value)?;
        self.note(&place.name, span, &data);
        if place.moved != Value::ZERO {
            self.code.forget(variable);
        }
        for (cell, &word) in self.cells(variable, &place, data.words.len()).into_iter().zip(data.words.iter()) {
            self.code.set(cell, word, self.active);
        }
        Ok(())
    }

    pub fn read_variable(&mut self, variable: usize, ty: Type) -> Data {
        let cells = (0..ty.words()).map(|index| Cell { variable, index: Value::index(index) });
        Data::new(ty.clone(), cells.map(|cell| self.code.load(cell)))
    }

    pub fn write_variable(&mut self, variable: usize, data: &Data) {
        for (index, &word) in data.words.iter().enumerate() {
            self.code.set(Cell { variable, index: Value::index(index) }, word, self.active);
        }
    }
}
