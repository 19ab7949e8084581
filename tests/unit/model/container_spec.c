#include "unit.h"

#include "model/container_spec.h"

TEST(enroots_names_for_images_become_the_usual_ones)
{
    static const char *const cases[][2] = {
        { "ubuntu:24.04", "ubuntu:24.04" },
        { "nvcr.io#nvidia/pytorch:25.01-py3", "nvcr.io/nvidia/pytorch:25.01-py3" },
        { "docker://me@host:5000#a/b", "host:5000/a/b" },
        { "ubuntu@sha256:ab", "ubuntu@sha256:ab" },
        { "me@host#a@sha256:ab", "host/a@sha256:ab" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(container_image_reference(&arena, cases[i][0]), cases[i][1]);
        assert_false(container_image_is_path(cases[i][0]));
    }
    assert_true(container_image_is_path("./a"));
    assert_true(container_image_is_path("images/a.sqsh"));
    assert_false(container_image_is_path("oras://host/a.sif"));
}

TEST(a_bad_container_setting_is_refused_with_its_cure)
{
    static const char *const cases[][2] = {
        { CONTAINER_PREFIX "MOUNTS=data:/data", "SOURCE:TARGET" },
        { CONTAINER_PREFIX "MOUNTS=/a,/b:", "SOURCE:TARGET" },
        { CONTAINER_PREFIX "MOUNTS=/a:/b:ro:rw", "SOURCE:TARGET" },
        { CONTAINER_PREFIX "NAME=../other", "letters, digits" },
        { CONTAINER_PREFIX "NAME=:exec", "letters, digits" },
        { CONTAINER_PREFIX "NAME=box:new", "auto, create, exec or no_exec" },
        { CONTAINER_PREFIX "ENV=A=1", "only its name" },
        { CONTAINER_PREFIX "IMAGE=--pty", "is an option" },
        { CONTAINER_PREFIX "SAVE=out/", "name a file" },
        { CONTAINER_PREFIX "REMAP_ROOT=2", "give 1 or 0" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *entry = cases[i][0];
        struct error err;
        assert_false(
            container_spec_parse(&arena, &(string_vector){ &entry, 1 }, &(struct container_spec){ 0 }, &err));
        assert_mentions(err.text, cases[i][1]);
    }
}
