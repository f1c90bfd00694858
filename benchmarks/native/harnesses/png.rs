//! Reads a PNG with the crate png.
#![no_main]

fn read(data: &[u8]) -> Result<(), png::DecodingError> {
    let mut decoder = png::Decoder::new(data);
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    if reader.info().width > 128 || reader.info().height > 128 {
        return Err(png::DecodingError::LimitsExceeded);
    }
    let mut pixels = vec![0; reader.output_buffer_size()];
    reader.next_frame(&mut pixels)?;
    println!("pixels {:?}", pixels.iter().fold(0u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into())));
    println!("info {:?}", reader.info());
    Ok(())
}

#[no_mangle]
pub extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    let data = if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, size) } };
    match read(data) {
        Ok(()) => 0,
        Err(error) => {
            eprintln!("{error}");
            -1
        }
    }
}
