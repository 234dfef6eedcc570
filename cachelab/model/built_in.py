"""The names that come with the agents, and so tell nothing about a user. Any other is taken to be the user's own."""

from cachelab.model.vocabulary import TOOLS_THAT_POLL, TOOLS_THAT_WAIT


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


TOOLS = _names(
    """
    Bash Read Edit MultiEdit Write Glob Grep LS LSP PowerShell Skill SlashCommand WebFetch WebSearch TodoWrite TodoRead
    NotebookEdit NotebookRead ToolSearch KillShell KillBash TaskCreate TaskGet TaskList TaskStop TaskUpdate TeamCreate
    TeamDelete SendMessage Monitor Workflow ScheduleWakeup CronCreate CronDelete CronList EnterWorktree ExitWorktree
    ListMcpResourcesTool ReadMcpResourceTool StructuredOutput
    bash read edit multiedit write patch glob grep find ls list lsp skill webfetch websearch codesearch todowrite
    todoread codemode execute process
    shell shell_command local_shell exec exec_command apply_patch update_plan view_image web_search tool_search
    tool_suggest spawn_agent close_agent resume_agent list_agents send_input send_message list_mcp_resources
    list_mcp_resource_templates read_mcp_resource
    run_shell_command read_file read_many_files write_file replace list_directory grep_search search_file_content
    web_fetch google_web_search write_todos todo_write save_memory activate_skill update_topic agent
    view create rg read_bash write_bash stop_bash read_agent report_intent
    Shell ReadFile WriteFile StrReplaceFile ReadMediaFile SearchWeb FetchURL SetTodoList TodoList
    read_files run_commands search_codebase fetch_web_content editor skills
    developer__shell developer__text_editor
    """
).union(TOOLS_THAT_WAIT, TOOLS_THAT_POLL)
SERVERS = _names("developer ide")
SKILLS = _names("init compact review code-review security-review simplify claude-api keybindings-help update-config")
SUBAGENT_TYPES = _names(
    """
    general-purpose Explore Plan Bash fork claude-code-guide statusline-setup
    default explorer worker general explore plan build task coder codebase_investigator generalist
    """
)
# The kinds of text that an agent adds. An extension may give its own messages any name.
INJECTIONS = _names(
    """
    skill_listing tool_listing agent_listing_delta deferred_tools_delta mcp_instructions_delta dynamic_skill
    invoked_skills skill apps_instructions plugins_instructions recommended_plugins
    hook_additional_context hook_context hook_success hook_feedback hook_blocking_error hook_stopped_continuation
    async_hook_response
    teammate_message idle_notice team_context task_notification subagent_notification task_status notification cron
    message agent_mention queued_command agent_message_board_notification heartbeat schedule command
    system_reminder critical_system_reminder reminder task_reminder todo_reminder context_window_reminder
    current_time_reminder date_change token_usage
    plan_mode plan_mode_exit plan_mode_reentry auto_mode auto_mode_exit ultra_effort_enter collaboration_mode
    multi_agent_mode multi_agent_role model_switch output_style personality_spec permissions
    file attached_file directory edited_text_file compact_file_reference plan_file_reference mcp_resource diagnostics
    opened_file_in_ide selected_lines_in_ide editor_context nested_memory relevant_memories
    instructions context environment_context prompt_context turn_context system_message extension_message
    codex_internal_context goal_context goal_runtime
    local_command shell_output user_action interruption continuation synthetic other
    """
)
