//! Finding graphics, editing them in the text, PNG export and import, and generating loaders.

use std::fs;

use tenliner::common::{Family, Model, apply_edits};
use tenliner::formats::media::{read_png, write_png};
use tenliner::graphics::{self, Canvas, DataPlacement, GraphicKind, GraphicSet, PixelLayout, Transform};
use tenliner::host;
use tenliner::project::{Program, ProgramOptions};

use crate::support::{create_command, create_program, get_shared_path, list_boot_options};

const SHAPE: [u8; 8] = [24, 60, 126, 219, 255, 36, 90, 129];

fn find_graphics(program: &Program) -> GraphicSet {
    graphics::find_graphics(program, &list_boot_options(program.model())[0]).unwrap()
}

fn list_names(graphic_set: &GraphicSet) -> Vec<&str> {
    graphic_set.items.iter().map(|graphic| graphic.name.as_str()).collect()
}

fn edit_byte(
    program: &Program,
    graphic_set: &GraphicSet,
    index: usize,
    offset: usize,
    byte: u8,
) -> Result<Program, graphics::GraphicEditError> {
    let mut bytes = graphic_set.items[index].bytes.clone();
    bytes[offset] = byte;
    Ok(program.with_edits(&graphic_set.compute_edits(program, &[(index, bytes)])?))
}

/// Asserts that setting the first graphic's second byte to 62 replaces `old` with `new` in `text`, and that the edited
/// program produces that byte.
#[track_caller]
fn assert_byte_edit(model: Model, text: &str, old: &str, new: &str) {
    let program = create_program(text, model);
    for boot_options in list_boot_options(model) {
        let mut graphic_set = graphics::find_graphics(&program, &boot_options).unwrap();
        assert_eq!(graphic_set.items.first().map(|graphic| &graphic.bytes[..3]), Some(&SHAPE[..3]), "{text}");
        let changed = edit_byte(&program, &graphic_set, 0, 1, 62).unwrap();
        assert_eq!(changed.text(), text.replacen(old, new, 1));
        assert!(graphic_set.reload_bytes(&changed), "{text}");
        assert_eq!(graphic_set.items[0].bytes[1], 62, "{text}");
        assert_eq!(
            graphics::find_graphics(&changed, &boot_options).unwrap().items[0].bytes,
            graphic_set.items[0].bytes,
            "{text}"
        );
    }
}

#[test]
fn editing_a_spectrum_byte_rewrites_its_literal() {
    let (read, poke) = ("FOR i=0 TO 2: READ a: POKE USR \"a\"+i", "FOR i=0 TO 2: POKE USR \"a\"+i");
    let cases = [
        (format!("10 {read},a: NEXT i: DATA 24,60,126"), "60", "62"),
        (format!("10 {read},a: NEXT i: DATA 24,060,126"), "060", "062"),
        (format!("10 {read},a: NEXT i: DATA 24,BIN 00111100,126"), "00111100", "00111110"),
        (format!("10 {read},255-a: NEXT i: DATA 231,195,129"), "195", "193"),
        (format!("10 {read},a*2: NEXT i: DATA 12,30,63"), "30", "31"),
        (format!("10 LET z=60: {read},a: NEXT i: PRINT z: DATA 24,z,126"), ",z,", ",62,"),
        (format!("10 DATA 1,60,3\n20 RESTORE 30: {read},a: NEXT i\n30 DATA 24\n40 DATA +60,126"), "+60", "62"),
        (
            format!("10 PAUSE 0: INPUT n$\n20 IF INKEY$<>\"s\" THEN GO TO 20\n30 {read},a: NEXT i: DATA 24,60,126"),
            "60",
            "62",
        ),
        (
            format!("10 DIM d(3): FOR i=3 TO 1 STEP -1: READ d(i): NEXT i: {poke},d(i+1): NEXT i: DATA 126,60,24"),
            "60",
            "62",
        ),
        (format!("10 LET a$=\"8\\\\\\o\": {poke},CODE a$(i+1)-32: NEXT i"), "\\\\", "^"),
        (format!("10 READ a$: {poke},CODE a$-32: LET a$=a$(2 TO ): NEXT i: DATA \"8\\\\\\o\""), "\\\\", "^"),
        (format!("10 {poke},VAL \"024060126\"(i*3+1 TO i*3+3): NEXT i"), "060", "062"),
        (
            format!(
                "10 LET h$=\"183C7E\": {poke},16*(CODE h$-48-7*(h$(1)>\"9\"))+CODE h$(2)-48-7*(h$(2)>\"9\"): LET h$=h$(3 TO ): NEXT i"
            ),
            "3C",
            "3E",
        ),
        ("10 LET u=USR \"a\": POKE u,24: POKE u+1,60: POKE u+2,126".to_owned(), "60", "62"),
        (
            "10 CLEAR 63999: FOR i=0 TO 2: READ a: POKE 64264+i,a: NEXT i: POKE 23607,249: DATA 24,60,126".to_owned(),
            ",60,",
            ",62,",
        ),
    ];
    for (text, old, new) in &cases {
        assert_byte_edit(Model::Spectrum48, text, old, new);
    }
    assert_byte_edit(Model::Spectrum128, &cases[0].0, "60", "62");
    assert_byte_edit(Model::Spectrum128, &cases[9].0, "\\\\", "^");
}

#[test]
fn editing_a_c64_byte_rewrites_its_literal() {
    let cases = [
        ("10 fori=0to2:reada:poke832+i,a:next:poke2040,13:poke53269,1:data24, 60 ,126", "60", "62"),
        ("10 poke53269,1:poke2040,13:read a,b(1),c%:poke832,a:poke833,b(1):poke834,c%:data24,60,126", "60", "62"),
        (
            "10 geta$:ifa$<>\"g\"then10\n20 fori=0to2:reada$:poke704+i,val(a$):next:poke2041,11:data24,60,126",
            "60",
            "62",
        ),
        ("10 wait56320,16,16:poke53272,28:fori=0to2:reada:poke12296+i,a:next:data24,60,126", "60", "62"),
        (
            "10 a$=\"bidmho\":fori=0to2:poke832+i,16*asc(mid$(a$,i*2+1))+asc(mid$(a$,i*2+2))-1105:next:poke2040,13",
            "dm",
            "do",
        ),
        ("10 poke2040,13:reada$:fori=0to2:poke832+i,asc(right$(a$,3-i))*2-48:next:data\"$6w\"", "$6w", "$7w"),
    ];
    for (text, old, new) in cases {
        assert_byte_edit(Model::C64, text, old, new);
    }
}

#[test]
fn editing_an_assembled_byte_rewrites_its_literal() {
    let show = "BasicUpstart2(go)\ngo: lda #1\nsta $d015\n";
    let direct = format!("{show}lda #ship/64\nsta $07f8\njmp *\n.align 64\nship: ");
    let copy =
        format!("{show}lda #13\nsta $07f8\nldx #2\n!: lda ship,x\ntay\ntya\nsta 832,x\ndex\nbpl !-\nrts\nship: ");
    let cases = [
        (format!("{direct}.byte %00011000, %00111100, %01111110 // 60\n.fill 60, 0"), "%00111100", "%00111110"),
        (format!("{direct}.byte $18,$3C,$7E"), "$3C", "$3E"),
        (format!("{direct}.word $3c18, 126"), "$3c18", "$3e18"),
        (format!("{copy}.byte 12*2, /* 6,0 */ 60, 126"), " 60", " 62"),
        (
            format!("{show}lda #13\nsta $07f8\nlda #24\nsta 832\nldx #60\nstx 833\nlda #126\nsta 834\njmp *"),
            "#60",
            "#62",
        ),
    ];
    for (text, old, new) in &cases {
        assert_byte_edit(Model::C64, text, old, new);
    }
}

#[test]
fn empty_data_items_and_quotes_are_editable() {
    let c64 = create_program("10 fori=0to3:reada:poke832+i,a:next:poke2040,13:data1,,,4", Model::C64);
    assert!(edit_byte(&c64, &find_graphics(&c64), 0, 2, 7).unwrap().text().ends_with("data1,,7,4"));

    let spectrum = create_program("10 FOR i=0 TO 2: POKE USR \"a\"+i,CODE \"a\"\"c\"(i+1): NEXT i", Model::Spectrum48);
    let graphic_set = find_graphics(&spectrum);
    for (offset, byte, string) in [(0, b'"', r#""""""c""#), (1, b'b', r#""abc""#), (2, b'd', r#""a""d""#)] {
        assert!(
            edit_byte(&spectrum, &graphic_set, 0, offset, byte).unwrap().text().contains(&format!("CODE {string}("))
        );
    }
    assert!(
        edit_byte(&spectrum, &graphic_set, 0, 0, 13)
            .unwrap_err()
            .to_string()
            .ends_with("its string cannot hold the code 13")
    );
}

#[test]
fn editing_a_read_only_byte_reports_the_reason() {
    let cases = [
        ("10 FOR i=0 TO 7: POKE USR \"a\"+i,i*i+1: NEXT i", "it is computed at 10:2"),
        ("10 READ a,b: POKE USR \"a\",a*b: DATA 3,5", "it is computed at 10:2"),
        ("10 FOR i=0 TO 7: POKE USR \"a\"+i,PEEK (15752+i): NEXT i", "it is copied from the ROM"),
        ("10 LET z=5: POKE USR \"a\",z: PRINT z", "it comes from z, which the program uses elsewhere too"),
        ("10 POKE USR \"a\"+1,5", "the program does not set it"),
    ];
    for (text, reason) in cases {
        let program = create_program(text, Model::Spectrum48);
        let error = edit_byte(&program, &find_graphics(&program), 0, 0, 77).unwrap_err();
        assert_eq!(error.to_string(), format!("row 1 of UDG a cannot be changed: {reason}"));
    }
}

#[test]
fn glyphs_that_share_data_change_together_and_reject_conflicting_edits() {
    let text =
        "10 FOR g=0 TO 1: RESTORE : FOR i=0 TO 7: READ a: POKE USR \"a\"+8*g+i,a: NEXT i: NEXT g: DATA 1,2,3,4,5,6,7,8";
    let program = create_program(text, Model::Spectrum48);
    let mut graphic_set = find_graphics(&program);
    let error = graphic_set.compute_edits(&program, &[(0, vec![9; 8]), (1, vec![10; 8])]).unwrap_err();
    assert_eq!(error.to_string(), "row 1 of UDG a and row 1 of UDG b come from the same number, so they cannot differ");
    graphic_set.reload_bytes(&edit_byte(&program, &graphic_set.clone(), 1, 7, 99).unwrap());
    assert_eq!([graphic_set.items[0].bytes[7], graphic_set.items[1].bytes[7]], [99, 99]);
}

#[test]
fn every_definition_of_a_udg_is_found() {
    let text = "10 FOR g=0 TO 1: FOR i=0 TO 7: READ a: POKE USR \"c\"+i,a: NEXT i: PRINT \"\\c\": NEXT g\n\
                20 DATA 1,2,3,4,5,6,7,8,11,12,13,14,15,16,17,18";
    let graphic_set = find_graphics(&create_program(text, Model::Spectrum48));
    assert_eq!(list_names(&graphic_set), ["c", "c (2)"]);
    assert_eq!([graphic_set.items[0].bytes[0], graphic_set.items[1].bytes[0]], [1, 11]);
}

#[test]
fn an_unreached_loader_is_run_only_if_its_data_pointer_is_known() {
    let locked = "10 LET u=USR \"b\"\n20 INPUT n: IF n*n<>998001 THEN GO TO 20\n";
    let loader = "FOR i=0 TO 7: READ a: POKE u+i,a: NEXT i\n50 DATA 9\n60 DATA 1,2,3,4,5,6,7,8";
    let graphic_set = find_graphics(&create_program(
        &format!("{locked}30 READ z: PRINT z\n40 RESTORE 60: {loader}"),
        Model::Spectrum48,
    ));
    assert_eq!((list_names(&graphic_set), &graphic_set.items[0].bytes[..]), (vec!["b"], &[1, 2, 3, 4, 5, 6, 7, 8][..]));
    assert_eq!(
        find_graphics(&create_program(&format!("{locked}30 READ z: PRINT z\n40 {loader}"), Model::Spectrum48)).items,
        []
    );
    let c64 = "10 inputn:ifn*n<>998001then10\n20 fori=0to2:reada:poke832+i,a:next:poke2040,13:data24,60,126";
    assert_byte_edit(Model::C64, c64, "60", "62");
}

#[test]
fn a_sprite_is_found_with_its_colours_and_adjacent_frames() {
    let text = format!(
        "10 fori=0to126:reada:poke832+i,a:next:poke2040,13:poke53276,1:poke53287,7:poke53269,1\n20 data{0}\n30 data{0}",
        ["9"; 64].join(",")
    );
    let graphic_set = find_graphics(&create_program(&text, Model::C64));
    assert_eq!(list_names(&graphic_set), ["13", "14"]);
    assert!(
        graphic_set.items.iter().all(|sprite| sprite.multicolour && sprite.colours[2] == 7 && sprite.bytes == [9; 63])
    );
}

#[test]
#[ignore = "needs ../shared, TENLINER_CORPUS"]
fn a_pixel_edit_changes_one_literal_in_published_games() {
    let barcode = "marvbloke+BASIC10Liners/3be7422a/2025/Barcode Battle/Barcode Battle.tap";
    let barcode = crate::support::get_corpus_directory().join(barcode);
    for (path, count) in [(get_shared_path("listings/buster-bill.bas"), 16), (barcode, 19)] {
        let program = host::open_program(&path, &ProgramOptions::default()).unwrap();
        let graphic_set = find_graphics(&program);
        assert_eq!(graphic_set.items.len(), count);
        for (index, graphic) in graphic_set.items.iter().enumerate() {
            let mut bytes = graphic.bytes.clone();
            bytes[index % 8] ^= 0x10;
            let expected = bytes[index % 8].to_string();
            let edits = graphic_set.compute_edits(&program, &[(index, bytes)]).unwrap();
            assert_eq!((edits.len(), &edits[0].edit.text), (1, &expected));
            assert_eq!(program.text()[edits[0].edit.span.clone()], graphic.bytes[index % 8].to_string());
        }
    }
}

#[test]
fn every_loader_defines_its_graphics_and_preserves_existing_data() {
    let spectrum = "# tenliner: spectrum48 pur-80\n1 READ n: POKE USR \"a\",n: DATA 77\n2 PRINT n\n3 REM end\n";
    let c64 = "# tenliner: c64 pur-80\n10 print\"open\n20 print\n30 readn:poke1020,n:poke704,n:poke2047,11:data77\n";
    let cases = [
        (Model::Spectrum48, spectrum, GraphicKind::Udg),
        (Model::Spectrum48, spectrum, GraphicKind::Char),
        (Model::Spectrum48, "# tenliner: spectrum48\n", GraphicKind::Udg),
        (Model::C64, c64, GraphicKind::Sprite),
        (Model::C64, c64, GraphicKind::Char),
        (Model::C64, "0 PRINT \"CAPITALS\"", GraphicKind::Sprite),
        (Model::C64, "BasicUpstart2(go)\ngo: rts", GraphicKind::Sprite),
    ];
    for (model, text, kind) in cases {
        let program = create_program(text, model);
        let existing = graphics::find_graphics(&program, &list_boot_options(model)[0]).unwrap_or_default();
        let shape =
            |seed: usize| (0..kind.byte_count()).map(|offset| SHAPE[(offset + seed) % 8] / 8 + 1).collect::<Vec<u8>>();
        let shapes: Vec<Vec<u8>> = (0..if kind == GraphicKind::Sprite { 1 } else { 4 }).map(shape).collect();
        for placement in [DataPlacement::NewLines, DataPlacement::LineEnds] {
            let loaders = graphics::generate_loaders(
                &program,
                &existing,
                PixelLayout { kind, multicolour: false },
                &shapes,
                placement,
            )
            .unwrap()
            .loaders;
            assert_eq!(loaders.len(), if program.assembly().is_some() { 1 } else { 4 }, "{text}");
            assert!(loaders.is_sorted_by_key(|loader| (loader.excess_length > 0, loader.cost)));
            for loader in loaders {
                let changed = program.with_text(apply_edits(text, &loader.edits));
                let mut graphic_set = find_graphics(&changed).items;
                let new: Vec<_> = graphic_set
                    .extract_if(.., |graphic| graphic.kind == kind && graphic.address >= loader.address)
                    .collect();
                assert!(new.iter().map(|graphic| &graphic.bytes).eq(&shapes), "{}", changed.text());
                assert!(new.iter().all(|graphic| graphic.find_read_only_reason().is_none()), "{}", changed.text());
                assert!(
                    graphic_set.iter().map(|old| old.bytes[0]).eq(existing.items.iter().map(|old| old.bytes[0])),
                    "{}",
                    changed.text()
                );
                let is_spread =
                    placement == DataPlacement::LineEnds && loader.title == "Decimal DATA" && text.contains("pur-80");
                let line = if model.family() == Family::Spectrum { "2 PRINT n: DATA " } else { "20 print:data" };
                assert!(!is_spread || changed.text().contains(line), "{}", changed.text());
            }
        }
    }
}

#[test]
fn transforms_and_drawing_tools_give_the_expected_pixels() {
    let layout = PixelLayout { kind: GraphicKind::Udg, multicolour: false };
    let corner = layout.decode(&[0xE0, 0x80, 0, 0, 0, 0, 0, 0]);
    let cases = [
        (Transform::FlipHorizontal, [7, 1, 0, 0, 0, 0, 0, 0]),
        (Transform::FlipVertical, [0, 0, 0, 0, 0, 0, 0x80, 0xE0]),
        (Transform::Rotate, [3, 1, 1, 0, 0, 0, 0, 0]),
        (Transform::Shift(-1, -1), [1, 0, 0, 0, 0, 0, 0, 0xC1]),
        (Transform::Invert, [0x1F, 0x7F, 255, 255, 255, 255, 255, 255]),
    ];
    for (transform, bytes) in cases {
        assert_eq!(layout.encode(&corner.apply_transform(transform, 1)), bytes, "{transform:?}");
    }
    let mut canvas = Canvas::from_fn(8, 8, |_| 0);
    canvas.draw_line((7, 0), (0, 7), 1);
    canvas.flood_fill((0, 0), 1);
    assert_eq!(layout.encode(&canvas), [0xFF, 0xFE, 0xFC, 0xF8, 0xF0, 0xE0, 0xC0, 0x80]);
    assert_eq!(
        PixelLayout { kind: GraphicKind::Char, multicolour: true }.decode(&[0b00_01_10_11; 8]).pixels[..4],
        [0, 1, 2, 3]
    );
}

#[test]
fn graphics_exports_and_imports_a_png() {
    let directory = tempfile::tempdir().unwrap();
    let run = |arguments: &str| create_command(arguments).current_dir(&directory).assert();
    let read = |name: &str| fs::read(directory.path().join(name)).unwrap();
    let text = "10 FOR i=0 TO 7: READ a: POKE USR \"b\"+i,a: NEXT i\r\n20 DATA 24,60,126,219,255,36,90,129\r\n";
    fs::write(directory.path().join("game.bas"), text).unwrap();
    let json: serde_json::Value =
        serde_json::from_slice(&run("graphics game.bas --json").success().get_output().stdout).unwrap();
    let first = &json["graphics"][0];
    assert_eq!((&first["kind"], &first["name"], &first["bytes"]), (&"udg".into(), &"b".into(), &SHAPE.to_vec().into()));

    run("graphics game.bas --export out.png").success();
    let mut pixels: Vec<u8> =
        read_png(&read("out.png")).unwrap().pixels.iter().map(|pixel| u8::from(pixel[0] == 0)).collect();
    let import = |palette: &[[u8; 3]], pixels: &[u8]| {
        fs::write(directory.path().join("in.png"), write_png(8, pixels.len() / 8, palette, pixels).unwrap()).unwrap();
        run("graphics game.bas --import in.png -o new.bas")
    };
    pixels[0] = 1;
    for palette in [[[255; 3], [0; 3]], [[0, 0, 90], [255, 255, 0]]] {
        import(&palette, &pixels).success();
        assert_eq!(read("new.bas"), text.replace("24", "152").as_bytes());
    }
    let read_error_message =
        |run: assert_cmd::assert::Assert| String::from_utf8(run.code(2).get_output().stderr.clone()).unwrap();
    assert!(read_error_message(import(&[[255; 3], [0; 3]], &pixels[..56])).contains("it is 8×7 pixels"));
    pixels[9] = 2;
    assert!(read_error_message(import(&[[255; 3], [0; 3], [255, 0, 0]], &pixels)).contains("too many colours"));
}

#[test]
fn a_graphic_stored_in_a_rem_is_found_and_read_only() {
    // The first line's text starts at 23760 on the Spectrum, and at 2054 on the C64, 58 bytes before block 33.
    let escapes: String = SHAPE.iter().map(|byte| format!("\\{{{byte}}}")).collect();
    let udg = format!("1 REM {escapes}\n2 POKE 23675,208: POKE 23676,92: PRINT \"\\a\": PAUSE 0");
    let sprite = format!("1 rem{}{}\n2 poke2040,33:poke53269,1:wait198,1:goto2", "-".repeat(58), "a".repeat(63));
    for (text, model, bytes) in [(udg, Model::Spectrum48, &SHAPE[..]), (sprite, Model::C64, &[b'A'; 63])] {
        let graphic_set = find_graphics(&create_program(&text, model));
        assert_eq!(Vec::from_iter(graphic_set.items.iter().map(|graphic| &graphic.bytes[..])), [bytes]);
        assert_eq!(graphic_set.items[0].find_read_only_reason(), Some(&graphics::ReadOnlyReason::InLine(1)));
    }
}
