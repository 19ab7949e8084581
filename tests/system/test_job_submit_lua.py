"""Tests job_submit.lua. The values that a script reads were recorded from Slurm 22.05."""
import pytest

from harness import BIN, LAB_CONFIG, wait_until

pytestmark = pytest.mark.skipif(not (BIN.parent / "libexec/rota-lua-hook").exists(), reason="needs Lua")


@pytest.fixture
def lab(make_cluster):
    return make_cluster(LAB_CONFIG + "JobSubmitPlugins=lua\nSubmitHookTimeout=50\n").up()


def set_script(cluster, body):
    (cluster.root / "job_submit.lua").write_text(f"function slurm_job_submit(job, parts, uid)\n{body}\nend\n")


def test_a_script_reads_what_it_would_read_under_slurm(lab):
    def shown(expected, *options):
        reads = ", ".join(f"tostring({name})" for name in expected)
        set_script(lab, f'slurm.log_user("<%s>", table.concat({{{reads}}}, "|")) return slurm.ERROR')
        values = lab.refusal("sbatch", *options, "--wrap", "true").partition("<")[2].partition(">")[0]
        assert dict(zip(expected, values.split("|"))) == expected

    shown({"job.partition": "nil", "job.time_limit": "4294967294", "job.cpus_per_task": "65534",
           "job.min_nodes": "4294967294", "job.num_tasks": "4294967294", "job.min_cpus": "1",
           "job.min_mem_per_node": "nil", "job.pn_min_memory == slurm.NO_VAL64": "true", "job.gres": "nil",
           "job.shared": "65534", "job.name": "wrap", "job.argc": "0", "job.user_id == uid": "true",
           "parts.short.max_time": "10", "parts.regular.max_time": "4294967295",
           "parts.regular.flag_default": "1"})
    shown({"job.gres": "gres/gpu:a100:1", "job.min_cpus": "4", "job.min_mem_per_node": "1024",
           "job.time_limit": "2", "job.shared": "0", "job.nice": "2147483653", "job.mail_type": "6",
           "job.requeue": "0", "job.priority": "0", "job.array_inx": "1-3%2", "job.max_nodes": "1"},
          "-H", "-N1", "-n2", "-c2", "--gres=gpu:a100:1", "--mem=1G", "-t1:30", "--exclusive", "--nice=5",
          "--mail-type=END,FAIL", "--no-requeue", "-a1-3%2")
    shown({"job.tres_per_job": "gres/gpu:2", "job.cpus_per_tres": "gres/gpu:1", "job.min_mem_per_cpu": "10",
           "job.num_tasks": "2"},
          "--gpus=2", "--mem-per-cpu=10", "--ntasks-per-node=2", "--cpus-per-gpu=1", "-N1")


def test_a_script_amends_and_refuses_jobs(lab):
    set_script(lab, """
        if job.script == nil then return slurm.ESLURM_INVALID_QOS end
        job.partition, job.time_limit, job.tres_per_node, job.min_mem_per_node = "gpuq", 90, "gres/gpu:1", 600
        job.environment.SITE = job.environment.OWN .. "+site"
        slurm.log_info("job of uid %u", uid)
        slurm.log_user("sent to %s", job.partition)
        return slurm.SUCCESS""")
    result = lab.attempt("sbatch", "--parsable", "--wrap", "echo $SITE $SLURM_GPUS_ON_NODE",
                         env={"OWN": "own"})
    assert "sent to gpuq" in result.stderr
    job = int(result.stdout)
    assert lab.output_of(job) == "own+site 1\n"
    assert lab.queued(job, "%P %l %m") == "gpuq 1:30:00 600M"
    assert "job_submit.lua: job of uid" in lab.log()
    assert "refused the job: ESLURM_INVALID_QOS" in lab.refusal("srun", "true")


def test_a_lacking_field_is_named_and_a_broken_script_admits_nothing(lab):
    set_script(lab, "if job.cpu_freq_gov == nil then job.site_factor = 5 end return slurm.SUCCESS")
    assert "job_desc.site_factor cannot be set" in lab.attempt("sbatch", "-H", "--wrap", "true").stderr
    wait_until(lambda: "read job_desc.cpu_freq_gov, which rota does not have" in lab.log())
    for body, words in (("return job.bitflags + 1", "job_desc.bitflags, which rota does not have"),
                        ("job.time_limit = 'long'", "job_submit.lua:2: cannot set job_desc.time_limit"),
                        ("os.exit(0)", "ended without an answer"), ("if", "job_submit.lua:3:")):
        set_script(lab, body)
        assert words in lab.refusal("sbatch", "--wrap", "true")
    assert len(lab.run("squeue", "-h").splitlines()) == 1


def test_a_script_is_told_which_part_of_a_job_it_sees(lab):
    set_script(lab, """job.comment = job.het_job_offset return 0 end
        function slurm_job_modify(change, job)
        change.comment = job.het_job_id .. "+" .. job.het_job_offset return 0""")
    lab.submit("-H", ":", "-n2", "--wrap", "true")
    lab.submit("-H", "--wrap", "true")
    assert lab.run("squeue", "-hSi", "-o%k").split() == ["0", "1", "4294967294"]
    lab.run("scontrol", "update", "JobId=1+1", "Name=other")
    assert lab.queued("1+1", "%k") == "1+1"


def test_slurm_job_modify_refuses_and_amends_updates(lab):
    set_script(lab, """return 0 end
        function slurm_job_modify(change, job, parts, uid)
        if change.partition ~= nil and change.partition ~= job.partition then
            slurm.log_user("job %d stays in %s", job.job_id, job.partition)
            return slurm.ESLURM_INVALID_PARTITION_NAME
        end
        if change.time_limit ~= slurm.NO_VAL and change.time_limit > 60 then
            change.time_limit, change.comment, change.name = 60, "was " .. job.time_limit, nil
        end""")
    job = lab.submit("-H", "-t5", "--wrap", "true")
    refusal = lab.refusal("scontrol", "update", f"JobId={job}", "Partition=short")
    assert f"job {job} stays in regular" in refusal
    lab.run("scontrol", "update", f"JobId={job}", "TimeLimit=+10", "Name=kept")
    assert lab.queued(job, "%P %l %j") == "regular 15:00 kept"
    lab.run("scontrol", "update", f"JobId={job}", "TimeLimit=+100", "Name=dropped")
    assert lab.queued(job, "%l %j %k") == "1:00:00 kept was 15"
    array = lab.submit("-H", "-a1-3", "--wrap", "true")
    assert "stays in" in lab.refusal("scontrol", "update", f"JobId={array}_2", "Partition=short")


def test_an_update_reaches_no_job_that_slurm_job_modify_has_not_seen(lab):
    set_script(lab, "return 0 end function slurm_job_modify() return 0")
    job = lab.submit("-H", "--wrap", "true")
    later = int(job) + 1
    assert "only jobs that wait or run" in lab.refusal("scontrol", "update", f"JobId={job},{later}", "Name=x")
    assert "Invalid job id" in lab.refusal("scontrol", "update", f"JobId={later}", "Name=x")
