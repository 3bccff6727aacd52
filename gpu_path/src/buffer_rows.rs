//! A place in a GPU buffer.

/// A buffer from one of its 16-byte rows on.
#[derive(Clone, Copy)]
pub struct BufferRows<'a> {
    pub buffer: &'a wgpu::Buffer,
    first: usize,
}

impl<'a> BufferRows<'a> {
    pub fn of(buffer: &'a wgpu::Buffer) -> Self {
        Self { buffer, first: 0 }
    }

    pub fn skip(self, rows: usize) -> Self {
        Self { first: self.first + rows, ..self }
    }

    pub fn first_byte(self) -> usize {
        self.first * size_of::<lanes::number::Row>()
    }
}
