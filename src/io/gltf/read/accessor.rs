//! Reads accessors: strided, sparse, and of any component type.

use super::codes::{Component, shape_of};
use super::error::{Result, Within, invalid, lookup};
use super::file::Source;
use super::schema::{Accessor, Sparse, Whole};

impl Component {
    fn unsigned(self) -> Result<Self> {
        let is_unsigned = matches!(self, Self::U8 | Self::U16 | Self::U32);
        is_unsigned.then_some(self).ok_or_else(|| invalid("indices must be unsigned integers"))
    }

    /// The bits of the component that `bytes` starts with.
    #[inline]
    fn bits(self, bytes: &[u8]) -> u32 {
        match self.size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    #[inline]
    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let bits = self.bits(bytes);
        let value = match self {
            Self::I8 => f32::from(bits as i8),
            Self::I16 => f32::from(bits as i16),
            Self::U8 | Self::U16 | Self::U32 => bits as f32,
            Self::F32 => return f32::from_bits(bits),
        };
        if normalized { self.normalize(value) } else { value }
    }
}

impl Accessor {
    /// Scales floats that hold its integers as they were stored.
    pub(super) fn normalize(&self, floats: &mut [u8]) -> Result<()> {
        let component = Component::from_code(self.component_type.0)?;
        for bytes in floats.as_chunks_mut().0.iter_mut().filter(|_| self.normalized) {
            *bytes = component.normalize(f32::from_le_bytes(*bytes)).to_le_bytes();
        }
        Ok(())
    }
}

impl Source {
    /// Checks that each accessor lies within its buffer view, whether or not it is ever read.
    pub fn check_accessors(&self) -> Result<()> {
        let check = |accessor: &Accessor| {
            let size = accessor.get_element_size()?;
            let within = |view: Whole| self.slices(view.0, accessor.byte_offset.0, size, accessor.count.0).map(drop);
            accessor.buffer_view.map_or(Ok(()), within)
        };
        self.document
            .accessors
            .iter()
            .enumerate()
            .try_for_each(|(index, accessor)| check(accessor).within("accessor", index))
    }

    /// The number of elements that an accessor claims. One with no data can claim any.
    pub fn count(&self, index: usize) -> Result<usize> {
        lookup(&self.document.accessors, "accessor", index).map(|accessor| accessor.count.0)
    }

    /// The elements of an accessor whose type has `N` components.
    pub fn floats<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>> {
        let accessor = lookup(&self.document.accessors, "accessor", index)?;
        let read = Component::from_code(accessor.component_type.0).and_then(|component| {
            self.elements(accessor, N, [0.0; N], |bytes| {
                std::array::from_fn(|i| component.float(&bytes[i * component.size()..], accessor.normalized))
            })
        });
        read.within("accessor", index)
    }

    pub fn indices(&self, index: usize) -> Result<Vec<u32>> {
        let accessor = lookup(&self.document.accessors, "accessor", index)?;
        let component = Component::from_code(accessor.component_type.0).and_then(Component::unsigned);
        let read = component.and_then(|component| self.elements(accessor, 1, 0, |bytes| component.bits(bytes)));
        read.within("accessor", index)
    }

    fn elements<T: Clone>(
        &self,
        accessor: &Accessor,
        component_count: usize,
        zero: T,
        decode: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>> {
        let needed = shape_of(component_count);
        if accessor.shape != needed {
            return Err(invalid(format_args!("its type is {:?} where {needed} is needed", accessor.shape)));
        }
        let (size, count) = (accessor.get_element_size()?, accessor.count.0);
        let stored =
            accessor.buffer_view.map(|view| self.slices(view.0, accessor.byte_offset.0, size, count)).transpose()?;
        self.budget.spend(count, size_of::<T>())?;
        let mut elements = stored.map_or_else(|| vec![zero; count], |stored| stored.map(&decode).collect());

        if let Some(Sparse { count, indices, values }) = &accessor.sparse {
            let index_type = Component::from_code(indices.component_type.0)?.unsigned()?;
            self.budget.spend(count.0, size)?;
            let indices = self.slices(indices.buffer_view.0, indices.byte_offset.0, index_type.size(), count.0)?;
            for (index, value) in indices.zip(self.slices(values.buffer_view.0, values.byte_offset.0, size, count.0)?) {
                let index = index_type.bits(index) as usize;
                let past_end = || invalid(format_args!("sparse index {index} is past its end"));
                *elements.get_mut(index).ok_or_else(past_end)? = decode(value);
            }
        }
        Ok(elements)
    }

    /// `count` slices of a buffer view, each at least `size` bytes long.
    fn slices(&self, view: usize, offset: usize, size: usize, count: usize) -> Result<impl Iterator<Item = &[u8]>> {
        let (bytes, stride) = self.get_view(view)?;
        let stride = stride.unwrap_or(size);
        if stride < size {
            return Err(invalid(format_args!("a stride of {stride} bytes is less than its elements' {size}")));
        }
        let needed = (count as u64 * stride as u64).saturating_sub((stride - size) as u64);
        let bytes = bytes.get(offset..).filter(|rest| rest.len() as u64 >= needed);
        let bytes = bytes.ok_or_else(|| invalid(format_args!("it runs past the end of buffer view {view}")))?;
        Ok(bytes.chunks(stride).take(count))
    }
}
